/* A lens and pose as an affine map within a small cube, with a bound on the error. The pixels of
 * any part of the cube are then bounded by a few additions. */
#ifndef KERNELS_COMMON_LENS_AFFINE_H
#define KERNELS_COMMON_LENS_AFFINE_H

#include "kernels/common/lens.h"

enum {
    LENS_AFFINE_BATCH = 64
};

/* The last index is the cube's, and the first of the results is the axis of the image. The point
 * that is d[i] half sides from a cube's centre along each axis i has its pixel, if it has one,
 * within `error` of center + sum(slope[i] * d[i]). The error is NaN if there is no useful bound, as
 * near the camera's plane or with a tilted sensor. */
struct lens_affines {
    double half_side;
    double cube_center[3][LENS_AFFINE_BATCH];

    double center[2][LENS_AFFINE_BATCH];
    double slope[2][3][LENS_AFFINE_BATCH];
    double error[2][LENS_AFFINE_BATCH];
};

/* Sets the maps of the first `count` cubes. */
void lens_linearize(enum isa isa, const struct lens *lens, const struct pose *pose,
                    struct lens_affines *maps, size_t count);

#endif
