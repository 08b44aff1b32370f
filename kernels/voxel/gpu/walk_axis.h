/* When a ray crosses the planes of the grid. These are the whole-number times of
 * kernels/voxel/walk.c, so each follows afresh from its count, and a walk can be taken up anywhere.
 */
#ifndef KERNELS_VOXEL_GPU_WALK_AXIS_H
#define KERNELS_VOXEL_GPU_WALK_AXIS_H

#include "kernels/voxel/gpu/walk_entry.h"

#define RAYS_TICK_BITS 24
#define RAYS_TICK_END to_wide((1 << RAYS_TICK_BITS) - 1)
#define RAYS_DAWN to_wide(6408326)
#define RAYS_NEVER (to_wide(3) << RAYS_LONGEST_BITS)
#define RAYS_LONGEST real_power_of_two(RAYS_LONGEST_BITS)

/* Along one axis. */
STRUCT(rays_clock)
{
    int voxel; /* from the tile's low corner */
    int heading;
    wide next; /* crossing */
    wide period;
};

FUNCTION wide rays_earlier(wide a, wide b)
{
    return a < b ? a : b;
}

FUNCTION wide rays_later(wide a, wide b)
{
    return a > b ? a : b;
}

/* As the ray enters the grid. `pace` is the time of a unit of distance. */
FUNCTION rays_clock rays_clock_of(rays_line line, double entry, double pace, uint tile_low)
{
    bool parallel = line.pitch == 0.0;
    bool rises = line.pitch >= 0.0;
    double at = line.origin + (parallel ? RAYS_ON_PLANE : entry * line.direction);

    /* A ray that enters by a high face is at index `side` there. */
    int start = to_int(real_min(real_max(at, 0.0), line.side - 1.0));
    double wait = (to_double(rises ? start + 1 : start) - line.origin) * line.pitch - entry;
    rays_clock made;

    made.voxel = start - to_int(tile_low);
    made.heading = rises ? 1 : -1;
    made.next = parallel ? RAYS_NEVER
                         : RAYS_DAWN + to_wide(real_min(real_max(wait, 0.0) * pace, RAYS_LONGEST));
    made.period =
        parallel ? to_wide(1) : to_wide(real_min(double_abs(line.pitch) * pace, RAYS_LONGEST));
    return made;
}

/* The time by which it has made so many more crossings. */
FUNCTION wide rays_time_of(rays_clock along, int crossings)
{
    if (crossings <= 0)
        return to_wide(0);
    if (to_double(crossings - 1) * to_double(along.period) > RAYS_LONGEST)
        return RAYS_NEVER;
    return along.next + to_wide(crossings - 1) * along.period;
}

FUNCTION wide rays_time_in(rays_clock along, uint side)
{
    return rays_time_of(along, along.heading > 0 ? -along.voxel : along.voxel + 1 - to_int(side));
}

FUNCTION wide rays_time_out(rays_clock along, uint side)
{
    return rays_time_of(along, along.heading > 0 ? to_int(side) - along.voxel : along.voxel + 1);
}

FUNCTION rays_clock rays_leap_to(rays_clock along, wide now)
{
    if (along.next <= now) {
        wide crossings = (now - along.next) / along.period + to_wide(1);

        along.voxel += along.heading * to_int(crossings);
        along.next += crossings * along.period;
    }
    return along;
}

/* The same, for at most one crossing. */
FUNCTION rays_clock rays_step_to(rays_clock along, wide now)
{
    bool crosses = along.next <= now;

    along.voxel += crosses ? along.heading : 0;
    along.next += crosses ? along.period : to_wide(0);
    return along;
}

#endif
