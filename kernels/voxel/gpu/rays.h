/* The kernels of voxels by rays.
 *
 * A voxel's sum is a whole number of units, in as many words as the job's values need, low word
 * first. Integer atomics add to it, so it does not depend on the order of the threads. */
#ifndef KERNELS_VOXEL_GPU_RAYS_H
#define KERNELS_VOXEL_GPU_RAYS_H

#include "kernels/voxel/gpu/sight.h"
#include "kernels/voxel/gpu/sparse.h"
#include "kernels/voxel/gpu/walk_entry.h"

/* In a view's record: lib/op/rays/host.h's fan. */
#define RAYS_AXES SIGHT_OWN
#define RAYS_ORIGIN (RAYS_AXES + 9U)
#define RAYS_ATTENUATION (RAYS_ORIGIN + 3U)

/* A ray is its direction as three doubles, its value, and its view. All zero is none. */
#define RAYS_WORDS 8U

/* Regions: the pixels, the views, and a bundle of rays, all zero. The first word of the bundle
 * counts those that reach the grid, which follow from the second position on, in any order. */
STRUCT(rays_aim_arguments)
{
    sight_pixels pixels;
    uint view;
    float min_value;
    uint sides[3];
};

/* These are also the arguments of rays_total, which turns sums into floats. */
STRUCT(rays_sums)
{
    uint words;
    int unit_exponent;
};

/* A walk is cut into legs of equal time, and there is a thread for each leg of each ray.
 * Regions: those of a pass, whose values are sums; the views; and the rays. */
STRUCT(rays_walk_arguments)
{
    sparse_tile tile;
    rays_sums sums;
    uint sides[3];
    uint rays;
    uint voxel_bits; /* 2 to this is the time in which a ray passes a voxel along its main axis */
    uint leg_bits;
};

#define RAYS_VIEW_REGION 4
#define RAYS_RAY_REGION 5

#endif
