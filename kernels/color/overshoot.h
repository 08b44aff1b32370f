/* Finds the floats of an image that lie outside 0 to 1. */
#ifndef KERNELS_COLOR_OVERSHOOT_H
#define KERNELS_COLOR_OVERSHOOT_H

#include <math.h>

#include "kernels/color/colormap.h"

/* Limits that take in 0, 1 and each finite value that is more than `allowed` outside them. They may
 * take in other values too. This is many times as fast as limits_widen if there is none. */
struct limits overshoot_limits(enum isa isa, float allowed, enum dtype dtype, const void *values,
                               size_t count);

/* The rest is between that function and its kernels. */

static inline bool overshoots(float allowed, const float *values, size_t count)
{
    int32_t found = 0;

    for (size_t i = 0; i < count; i++)
        found |= -(fabsf(values[i] - 0.5F) > 0.5F + allowed);
    return found != 0;
}

bool overshoots_avx2(float allowed, const float *values, size_t count);

#endif
