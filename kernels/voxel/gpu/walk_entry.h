/* Where a ray enters the grid, in voxels from its low corner. This takes f64, so the
 * processor does it for GPUs too. */
#ifndef KERNELS_VOXEL_GPU_WALK_ENTRY_H
#define KERNELS_VOXEL_GPU_WALK_ENTRY_H

#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/walk_axis.h"

#define WALK_LONGEST to_double(to_wide(1) << RAYS_LONGEST_BITS)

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

/* The time that a unit of distance takes. `voxel_time` is that of a voxel along the main axis. */
FUNCTION double walk_time_scale(double voxel_time, real3 direction)
{
    return voxel_time * real_max(double_abs(direction.x),
                                 real_max(double_abs(direction.y), double_abs(direction.z)));
}

/* As the ray enters the grid, at the distance `entry`. */
FUNCTION walk_axis walk_axis_of(walk_slab slab, double entry, double time_scale)
{
    bool parallel = slab.inverse == 0.0;
    int rises = slab.inverse >= 0.0 ? 1 : 0;
    double at = slab.origin + (parallel ? WALK_ON_PLANE : entry * slab.direction);
    walk_axis axis;

    /* A ray that enters by a high face is at index `side` there. */
    axis.voxel = to_int(real_min(real_max(at, 0.0), slab.side - 1.0));
    axis.stride = 2 * rises - 1;

    double wait =
        real_max((to_double(axis.voxel + rises) - slab.origin) * slab.inverse - entry, 0.0);
    axis.next = parallel ? WALK_NEVER
                         : WALK_START_TIME + to_wide(real_min(wait * time_scale, WALK_LONGEST));
    axis.period = parallel ? to_wide(1)
                           : to_wide(real_min(double_abs(slab.inverse) * time_scale, WALK_LONGEST));
    return axis;
}

/* Attenuation: a voxel gets the ray's value / (near + fade * the tick in which it is entered). */
FUNCTION double walk_near(double attenuation, double entry)
{
    return 1.0 + attenuation * entry;
}

FUNCTION double walk_fade(double attenuation, double time_scale)
{
    return attenuation > 0.0 ? attenuation * real_divide(to_double(1 << WALK_TICK_BITS), time_scale)
                             : DOUBLE(0.0);
}

FUNCTION double walk_share(double value, double near, double fade, wide now)
{
    return real_divide(value, near + fade * to_double(now >> WALK_TICK_BITS));
}

#endif
