/* Reads the lens from a view's record. For kernels that define KERNEL_USES_F64. */
#ifndef KERNELS_VOXEL_GPU_LENS_LOAD_H
#define KERNELS_VOXEL_GPU_LENS_LOAD_H

#include "kernels/common/gpu/dialect_f64.h"
#include "kernels/common/gpu/lens_model.h"
#include "kernels/voxel/gpu/sight.h"

FUNCTION TYPE(lens) lens_load(region sights, uint view)
{
    uint record = view * SIGHT_DOUBLES;
    uint model = to_uint(load_double(sights, record + SIGHT_MODEL));
    TYPE(lens) loaded;

    for (uint i = 0U; i < 2U; i++) {
        loaded.focal[i] = load_double(sights, record + SIGHT_FOCAL + i);
        loaded.center[i] = load_double(sights, record + SIGHT_CENTER + i);
        loaded.tangential[i] = load_double(sights, record + SIGHT_TANGENTIAL + i);
        loaded.tilt[i] = 0.0; /* the formulas use only what is derived from it */
    }
    for (uint i = 0U; i < 6U; i++)
        loaded.radial[i] = load_double(sights, record + SIGHT_RADIAL + i);
    loaded.skew = load_double(sights, record + SIGHT_SKEW);
    loaded.reach = load_double(sights, record + SIGHT_REACH);
    loaded.fisheye = model == LENS_FISHEYE;
    loaded.distorts = model != LENS_PLAIN;
    loaded.extended = model == LENS_EXTENDED;
    for (uint i = 0U; i < 4U; i++)
        loaded.prism[i] = loaded.extended ? load_double(sights, record + SIGHT_PRISM + i) : 0.0;
    for (uint i = 0U; i < 5U; i++)
        loaded.sensor[i] = loaded.extended ? load_double(sights, record + SIGHT_SENSOR + i) : 0.0;
    return loaded;
}

#endif
