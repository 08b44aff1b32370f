/* When a ray crosses the planes of the grid: a 3D DDA. For the processor, and for kernels that
 * define KERNEL_USES_I64.
 *
 * A ray meets the planes of each axis at even intervals. Those times are integers, so they never
 * drift, and a walk can be resumed in any box of the grid with just the steps that the whole walk
 * takes there. Crossings within one tick count as one: a voxel that a ray only touches, at an edge
 * or a corner, gets nothing. */
#ifndef KERNELS_VOXEL_GPU_WALK_AXIS_H
#define KERNELS_VOXEL_GPU_WALK_AXIS_H

#include "kernels/common/gpu/dialect_i64.h"

/* The longest walk takes the time 2^60. Periods are capped at twice that, so no time overflows. */
#define RAYS_LONGEST_BITS 61

#define WALK_TICK_BITS 24
#define WALK_TICK_END to_wide((1 << WALK_TICK_BITS) - 1) /* time | this is the last of its tick */
#define WALK_NEVER (to_wide(3) << RAYS_LONGEST_BITS)

/* Walks begin inside a tick, so that crossings at simple fractions do not fall between two. */
#define WALK_START_TIME to_wide(6408326)

/* A walk along one axis. */
STRUCT(walk_axis)
{
    int voxel;
    int stride; /* what a crossing adds to it, with the sign of the direction */
    wide next;  /* the time of the next crossing */
    wide period;
};

/* The time by which it has made so many more crossings. */
FUNCTION wide walk_time_of(walk_axis axis, int crossings)
{
    if (crossings <= 0)
        return to_wide(0);
#ifdef DIALECT_HOST
    wide time; /* the overflow flag is faster than the test in floats, which GPUs need */

    if (__builtin_mul_overflow(to_wide(crossings - 1), axis.period, &time) ||
        __builtin_add_overflow(time, axis.next, &time))
        return WALK_NEVER;
    return time;
#else
    if (to_float(crossings - 1) * to_float(axis.period) > to_float(to_wide(1) << RAYS_LONGEST_BITS))
        return WALK_NEVER;
    return axis.next + to_wide(crossings - 1) * axis.period;
#endif
}

/* When it enters and leaves the voxels from 0 up to `side`. */
FUNCTION wide walk_time_in(walk_axis axis, uint side)
{
    return walk_time_of(axis, axis.stride > 0 ? -axis.voxel : axis.voxel + 1 - to_int(side));
}

FUNCTION wide walk_time_out(walk_axis axis, uint side)
{
    return walk_time_of(axis, axis.stride > 0 ? to_int(side) - axis.voxel : axis.voxel + 1);
}

/* Makes all the crossings up to `now`. */
FUNCTION walk_axis walk_advance(walk_axis axis, wide now)
{
    wide crossings = now < axis.next ? to_wide(0) : (now - axis.next) / axis.period + to_wide(1);

    axis.voxel += axis.stride * to_int(crossings);
    axis.next += crossings * axis.period;
    return axis;
}

/* The same, for at most one crossing. Which axis is next cannot be predicted, so this masks. */
FUNCTION walk_axis walk_step(walk_axis axis, wide now)
{
    int crosses = -to_int(axis.next <= now);

    axis.voxel += crosses & axis.stride;
    axis.next += to_wide(crosses) & axis.period;
    return axis;
}

/* The end of the tick of the next crossing. */
FUNCTION wide walk_next_tick(walk_axis x, walk_axis y, walk_axis z)
{
    return wide_min(wide_min(x.next, y.next), z.next) | WALK_TICK_END;
}

#endif
