/* What both voxel methods do on a pool: each device takes a slab of the grid, across its first
 * axis.
 *
 * The first slab's voxels are passed on as they come. Those of the others, and of a race, wait in
 * memory until all are done. */
#ifndef OP_VOXEL_SLABS_H
#define OP_VOXEL_SLABS_H

#include "device/multi/state.h"

static inline size_t slab_count(const struct device *pool, const struct voxel_grid *grid)
{
    return size_min(pool_parts(pool->state), grid->counts[0]);
}

struct voxel_grid slab_grid(const struct voxel_grid *whole, size_t slab, size_t slabs);

/* Of its first voxel in the whole grid. */
uint64_t slab_offset(const struct voxel_grid *whole, size_t slab, size_t slabs);

const struct view *copy_views(struct job_copy *copy, const struct view *views, size_t count);

#endif
