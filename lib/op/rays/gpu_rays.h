/* Rays as the kernels of kernels/voxel/gpu/rays.h take them. */
#ifndef OP_RAYS_GPU_RAYS_H
#define OP_RAYS_GPU_RAYS_H

#include "kernels/voxel/gpu/rays.h"
#include "op/rays/host.h"

/* As host_rays_generate, for the rays that reach the grid. Shares are in units of 2 to that
 * exponent. */
size_t gpu_rays_generate(const struct ray_source *source, size_t first, int unit_exponent,
                         rays_ray *rays);

#endif
