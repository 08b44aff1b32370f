/* What `ref` and `cpu` share for voxels by rays: which rays there are. */
#ifndef OP_RAYS_HOST_H
#define OP_RAYS_HOST_H

#include "kernels/voxel/walk.h"
#include "op/rays/operation.h"

/* All that the rays of one view have in common. */
struct ray_source {
    const struct view *view;
    struct vector axes[3]; /* the camera's, in the world */
    struct walk_source source;
    float min_value;
};

/* For a struct implementation. */
const char *host_rays_unsupported(const void *problem);

struct ray_source host_rays_source(const struct voxel_problem *problem, const struct view *view);

/* The rays of up to WALK_BATCH of an image's values, from value `first`. A pixel that is too
 * faint, or that cannot be undistorted, has none. Returns their count. */
size_t host_rays_generate(const struct ray_source *ray_source, size_t first, struct ray *rays);

#endif
