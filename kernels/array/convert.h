/* Conversion between element types. */
#ifndef KERNELS_ARRAY_CONVERT_H
#define KERNELS_ARRAY_CONVERT_H

#include "base/cpu.h"
#include "base/dtype.h"

/* Rounds to nearest, ties to even. Integers saturate and floats overflow to infinity. Whatever is
 * not zero is true. Every ISA gives the same bits. The arrays must not overlap.
 * Returns whether a NaN had to become the integer 0. */
bool convert(enum isa isa, enum dtype to, void *out, enum dtype from, const void *in, size_t count);

/* Reverses the bytes of each element. */
void swap_bytes(void *data, size_t count, size_t element_size);

/* For convert.c: does a leading part, if it has a kernel for these types, and returns its count. */
size_t convert_avx2(enum dtype to, void *out, enum dtype from, const void *in, size_t count,
                    bool *lost_nan);

#endif
