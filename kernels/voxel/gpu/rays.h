/* The kernels of voxels by rays.
 *
 * A voxel's sum is a whole number of units, in as many words as the job's values need, low word
 * first. Integer atomics add to it, so it does not depend on the order of the threads. */
#ifndef KERNELS_VOXEL_GPU_RAYS_H
#define KERNELS_VOXEL_GPU_RAYS_H

#include "kernels/voxel/gpu/sparse.h"

/* mantissa * 2^exponent units. */
STRUCT(rays_share)
{
    uint mantissa;
    int exponent;
};

/* A ray as it enters the grid. The host finds that in f64, and the rest takes only integers.
 *
 * Its first voxel gets `first`. So do the others if `shift` is RAYS_NO_FADING. Otherwise they get
 * numerator / (lead + (the start of the tick in which they are entered >> shift)). */
STRUCT(rays_ray)
{
    uint times[12]; /* for each axis, the two words of a walk_axis's `next` and of its `period` */
    int voxel[3];
    uint falls; /* a bit for each axis whose stride is -1 */
    rays_share first;
    rays_share numerator; /* its mantissa is 0, or at least 2^31 */
    uint lead[2];
    uint shift;
    uint unused;
};

#define RAYS_QUADS 6U
#define RAYS_NO_FADING 0xffffffffU

/* These are also the arguments of rays_total, which turns sums into floats. */
STRUCT(rays_sums)
{
    uint words;
    int unit_exponent;
};

/* A walk is cut into legs of equal time, and there is a thread for each leg of each ray.
 * Regions: those of a pass, whose values are sums; and the rays. */
STRUCT(rays_walk_arguments)
{
    sparse_tile tile;
    rays_sums sums;
    uint rays;
    uint leg_bits;
};

#define RAYS_RAY_REGION 4

#endif
