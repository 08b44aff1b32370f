/* A lens and pose as an affine map within a small cube, with a bound on the error. The pixels of
 * any part of the cube are then bounded by a few additions. */
#ifndef KERNELS_COMMON_LENS_AFFINE_H
#define KERNELS_COMMON_LENS_AFFINE_H

#include "kernels/common/lens.h"

/* By the axis of the image. The point that is d[i] half sides from the cube's centre along each
 * axis i has its pixel, if it has one, within `error` of center + sum(slope[i] * d[i]). */
struct lens_affine {
    double center[2];
    double slope[2][3];
    double error[2];
};

/* False if there is no useful bound, as near the camera's plane or with a tilted sensor. */
bool lens_affine_of(const struct lens *lens, const struct pose *pose, const double center[3],
                    double half_side, struct lens_affine *affine);

#endif
