/* Finds the values that a conversion by convert.h would change. */
#ifndef KERNELS_ARRAY_CONVERT_CHECK_H
#define KERNELS_ARRAY_CONVERT_CHECK_H

#include "base/cpu.h"
#include "base/dtype.h"

/* Each search gives the index of the first such element, or `count` if there is none. */

/* An element that is NaN, or once rounded lies outside the integer type `to`. */
size_t convert_find_out_of_range(enum isa isa, enum dtype to, enum dtype from, const void *in,
                                 size_t count);

/* An integer that f64 would round. Only the 64-bit types have any. */
size_t convert_find_rounded(enum dtype from, const void *in, size_t count);

/* Whether all integers lie in [-2^bits, 2^bits). */
bool convert_integers_within(enum dtype dtype, const void *in, size_t count, unsigned bits);

/* Element `index`, exactly: a long double holds every value of every type. */
long double convert_element(enum dtype dtype, const void *data, size_t index);

#endif
