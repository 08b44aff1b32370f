/* Sums over a sample of differences, from which their noise is judged. */
#ifndef KERNELS_MOTION_MOTION_SAMPLE_H
#define KERNELS_MOTION_MOTION_SAMPLE_H

#include <stddef.h>

/* All zero is empty. */
struct motion_sample {
    float peak;
    float sum;
    float steps; /* the absolute changes from each value to the next */
    float clear; /* how many are above a level */
};

/* Adds finite values from 0 up, which lie side by side. values[-1] is read too. */
void motion_sample_add(struct motion_sample *sample, const float *values, size_t count,
                       float level);

#endif
