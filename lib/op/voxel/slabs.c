#include "op/voxel/slabs.h"

static uint64_t first_plane(const struct voxel_grid *whole, size_t slab, size_t slabs)
{
    return whole->counts[0] * slab / slabs;
}

struct voxel_grid slab_grid(const struct voxel_grid *whole, size_t slab, size_t slabs)
{
    uint64_t first = first_plane(whole, slab, slabs);
    struct voxel_grid grid = *whole;

    grid.counts[0] = first_plane(whole, slab + 1, slabs) - first;
    grid.origin.at[0] = grid_coordinate(whole, 0, (double)first);
    return grid;
}

uint64_t slab_offset(const struct voxel_grid *whole, size_t slab, size_t slabs)
{
    return first_plane(whole, slab, slabs) * whole->counts[1] * whole->counts[2];
}

const struct view *copy_views(struct job_copy *copy, const struct view *views, size_t count)
{
    struct view *copies = job_copy_input(copy, views, count * sizeof *views);
    struct spans *pictures = job_copy_alloc(copy, count * sizeof *pictures);

    for (size_t i = 0; copies && pictures && i < count; i++) {
        const struct spans *picture = views[i].picture;

        pictures[i] = (struct spans){picture->row_length, job_copy_buffer(copy, &picture->table),
                                     job_copy_buffer(copy, &picture->values)};
        copies[i].picture = &pictures[i];
    }
    return copies;
}
