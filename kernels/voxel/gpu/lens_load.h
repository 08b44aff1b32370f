/* Reads a camera of sight.h. `record` is the index of its first real1. */
#ifndef KERNELS_VOXEL_GPU_LENS_LOAD_H
#define KERNELS_VOXEL_GPU_LENS_LOAD_H

#include "kernels/common/gpu/lens_model.h"
#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/sight.h"

FUNCTION TYPE(lens) lens_load(region sights, uint record)
{
    uint model = to_uint(load_real(sights, record + SIGHT_MODEL));
    TYPE(lens) loaded;

    for (uint i = 0U; i < 2U; i++) {
        loaded.focal[i] = load_real(sights, record + SIGHT_FOCAL + i);
        loaded.center[i] = load_real(sights, record + SIGHT_CENTER + i);
        loaded.tangential[i] = load_real(sights, record + SIGHT_TANGENTIAL + i);
        loaded.tilt[i] = 0.0F; /* the formulas use only what is derived from it */
    }
    for (uint i = 0U; i < 6U; i++)
        loaded.radial[i] = load_real(sights, record + SIGHT_RADIAL + i);
    loaded.skew = load_real(sights, record + SIGHT_SKEW);
    loaded.reach = load_real(sights, record + SIGHT_REACH);
    loaded.fisheye = model == LENS_FISHEYE;
    loaded.distorts = model != LENS_PLAIN;
    loaded.extended = model == LENS_EXTENDED;
    for (uint i = 0U; i < 4U; i++)
        loaded.prism[i] = loaded.extended ? load_real(sights, record + SIGHT_PRISM + i) : 0.0F;
    for (uint i = 0U; i < 5U; i++)
        loaded.sensor[i] = loaded.extended ? load_real(sights, record + SIGHT_SENSOR + i) : 0.0F;
    return loaded;
}

FUNCTION TYPE(pose) pose_load(region sights, uint record)
{
    TYPE(pose) loaded;

    for (uint row = 0U; row < 3U; row++) {
        for (uint column = 0U; column < 3U; column++)
            loaded.rotation[row][column] =
                load_real(sights, record + SIGHT_ROTATION + 3U * row + column);
        loaded.translation[row] = load_real(sights, record + SIGHT_TRANSLATION + row);
    }
    return loaded;
}

#endif
