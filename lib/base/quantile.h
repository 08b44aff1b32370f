/* Order statistics in linear time. */
#ifndef BASE_QUANTILE_H
#define BASE_QUANTILE_H

#include <stddef.h>

/* The value at this share, from 0 to 1, of the way through the sorted values, rounded down to one
 * of them. Reorders them. There must be at least one, and no NaN. */
float quantile(float *values, size_t count, double share);

#endif
