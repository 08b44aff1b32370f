/* Finds the floats of an image that lie outside 0 to 1. */
#ifndef KERNELS_COLOR_OVERSHOOT_H
#define KERNELS_COLOR_OVERSHOOT_H

#include <math.h>

#include "kernels/color/colormap.h"

/* Counts the finite values that are more than `allowed` outside, and widens `limits` to take them
 * in, perhaps with others. If there is none, this is many times as fast as limits_widen. */
size_t overshoot_find(enum isa isa, float allowed, struct limits *limits, enum dtype dtype,
                      const void *values, size_t count);

/* The rest is between that function and its kernels. */

static inline uint32_t overshoot_count(float allowed, const float *values, size_t count)
{
    uint32_t found = 0;

    for (size_t i = 0; i < count; i++) {
        float distance = fabsf(values[i] - 0.5F);

        found += (uint32_t)(distance > 0.5F + allowed) & (uint32_t)(distance < INFINITY);
    }
    return found;
}

uint32_t overshoot_count_avx2(float allowed, const float *values, size_t count);

#endif
