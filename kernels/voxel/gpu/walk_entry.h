/* Where a ray enters the grid, in voxels from its low corner. For the processor, and for kernels
 * that define KERNEL_USES_F64. */
#ifndef KERNELS_VOXEL_GPU_WALK_ENTRY_H
#define KERNELS_VOXEL_GPU_WALK_ENTRY_H

#include "kernels/common/gpu/real.h"

/* The longest walk takes the time 2^60. Periods are capped at twice that, so no time overflows. */
#define RAYS_LONGEST_BITS 61

/* A ray that runs in a plane of the grid keeps to the voxels above it, in spite of rounding. */
#define WALK_PARALLEL DOUBLE(1e-12)
#define WALK_ON_PLANE DOUBLE(1e-9)

/* A ray and the grid, along one axis. */
STRUCT(walk_slab)
{
    double origin;
    double direction;
    double inverse; /* of the direction, or 0 if the ray is parallel to the axis's planes */
    double side;
};

/* The ray is in the grid between these distances. It misses the grid unless entry < leave. */
STRUCT(walk_range)
{
    double entry;
    double leave;
};

FUNCTION walk_slab walk_slab_of(double origin, double direction, uint side)
{
    walk_slab slab;

    slab.origin = origin;
    slab.direction = direction;
    slab.inverse =
        double_abs(direction) < WALK_PARALLEL ? DOUBLE(0.0) : real_divide(1.0, direction);
    slab.side = to_double(side);
    return slab;
}

FUNCTION walk_range walk_clip(walk_range range, walk_slab slab)
{
    if (double_abs(slab.direction) < WALK_PARALLEL) {
        double at = slab.origin + WALK_ON_PLANE;

        range.leave = at >= 0.0 && at < slab.side ? range.leave : DOUBLE(0.0);
        return range;
    }

    double low = -slab.origin * slab.inverse;
    double high = (slab.side - slab.origin) * slab.inverse;
    range.entry = real_max(real_min(low, high), range.entry);
    range.leave = real_min(real_max(low, high), range.leave);
    return range;
}

FUNCTION walk_range walk_whole_ray(void)
{
    walk_range whole;

    whole.entry = 0.0;
    whole.leave = REAL_HUGE;
    return whole;
}

FUNCTION walk_range walk_range_of(walk_slab x, walk_slab y, walk_slab z)
{
    return walk_clip(walk_clip(walk_clip(walk_whole_ray(), x), y), z);
}

#endif
