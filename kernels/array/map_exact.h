/* Exact sums of whole numbers up to 2^64 in magnitude. Each is split into two doubles: a high part
 * that is a multiple of 2^32, and a low part of at most 2^32. Up to 2^20 parts of one kind add and
 * subtract in f64 without rounding. */
#ifndef KERNELS_ARRAY_MAP_EXACT_H
#define KERNELS_ARRAY_MAP_EXACT_H

#include "base/dtype.h"

void exact_split(double *restrict high, double *restrict low, enum dtype from,
                 const void *restrict in, size_t count);

/* Adds the two parts. Returns the index of the first sum that was rounded, or
 * `count`. */
size_t exact_join(double *restrict out, const double *restrict high, const double *restrict low,
                  size_t count);

#endif
