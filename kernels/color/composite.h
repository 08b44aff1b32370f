/* Pixels with alpha over a plain background. Stored values are blended, as viewers blend them. */
#ifndef KERNELS_COLOR_COMPOSITE_H
#define KERNELS_COLOR_COMPOSITE_H

#include <stddef.h>

#include "base/cpu.h"
#include "base/dtype.h"

/* Pixels of u8 or f32, in 2 or 4 channels. `background` has a value from 0 to 1 for each channel
 * but the last, which is left undefined. `out` may be `in`. Every ISA gives the same bits. */
void composite(enum isa isa, const float *background, enum dtype dtype, unsigned channels,
               void *out, const void *in, size_t count);

void composite_avx2(const float *background, enum dtype dtype, unsigned channels, void *out,
                    const void *in, size_t count);

#endif
