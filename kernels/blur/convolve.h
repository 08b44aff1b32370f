/* Convolution as the weighted sum of several lines, which is all the arithmetic of a separable
 * filter. */
#ifndef KERNELS_BLUR_CONVOLVE_H
#define KERNELS_BLUR_CONVOLVE_H

#include "base/cpu.h"
#include "base/dtype.h"

struct convolution {
    const void **lines;
    const double *weights; /* these and the scale are rounded to the lines' type */
    size_t line_count;
    double scale;
};

/* out[i] = (0 + weights[0] * lines[0][i] + weights[1] * lines[1][i] + ...) * scale, with nothing
 * fused and one kind of NaN, so every ISA gives the same bits. `out` overlaps no line. */
typedef void convolve_kernel(void *out, const struct convolution *convolution, size_t count);

/* For f32 or f64. */
convolve_kernel *convolve_kernel_for(enum isa isa, enum dtype dtype);

/* For convolve.c. */
convolve_kernel convolve_f32_avx2;
convolve_kernel convolve_f64_avx2;
convolve_kernel convolve_f32_avx512;
convolve_kernel convolve_f64_avx512;

#endif
