/* Where a ray enters the grid, as kernels/voxel/walk.c finds it. Lengths are in voxels. */
#ifndef KERNELS_VOXEL_GPU_WALK_ENTRY_H
#define KERNELS_VOXEL_GPU_WALK_ENTRY_H

#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/rays.h"

#define RAYS_PARALLEL DOUBLE(1e-12)
#define RAYS_ON_PLANE DOUBLE(1e-9)

/* A ray and the grid, along one axis. */
STRUCT(rays_line)
{
    double origin;
    double direction;
    double pitch; /* the distance between planes, with the direction's sign; 0 if it is parallel */
    double side;
};

/* The ray is in the grid between these distances. */
STRUCT(rays_passage)
{
    double entry;
    double leave;
};

FUNCTION rays_line rays_line_of(double origin, double direction, uint side)
{
    rays_line line;

    line.origin = origin;
    line.direction = direction;
    line.pitch = double_abs(direction) < RAYS_PARALLEL ? DOUBLE(0.0) : real_divide(1.0, direction);
    line.side = to_double(side);
    return line;
}

FUNCTION rays_passage rays_narrow(rays_passage passage, rays_line line)
{
    double low = -line.origin * line.pitch;
    double high = (line.side - line.origin) * line.pitch;

    if (line.pitch != 0.0) {
        passage.entry = real_max(real_min(low, high), passage.entry);
        passage.leave = real_min(real_max(low, high), passage.leave);
    } else if (line.origin + RAYS_ON_PLANE < 0.0 || line.origin + RAYS_ON_PLANE >= line.side) {
        passage.leave = 0.0;
    }
    return passage;
}

FUNCTION rays_passage rays_passage_of(rays_line x, rays_line y, rays_line z)
{
    rays_passage whole;

    whole.entry = 0.0;
    whole.leave = REAL_HUGE;
    return rays_narrow(rays_narrow(rays_narrow(whole, x), y), z);
}

#endif
