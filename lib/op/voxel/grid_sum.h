/* The sum of sparse f32 grids, in f64. Its memory follows the voxels that have been lit, and the
 * time to add a grid follows the voxels of that grid. */
#ifndef OP_VOXEL_GRID_SUM_H
#define OP_VOXEL_GRID_SUM_H

#include "op/array/page_map.h"
#include "stream/segment.h"

/* All zero is empty. */
struct grid_sum {
    struct page_map sections; /* gives each section of the grid that is in use its directory */
    struct buffer directories;
    struct buffer chunks; /* of struct buffer: they hold the pages of sums, which never move */
    size_t page_count;
};

MUST_CHECK int grid_sum_add(struct grid_sum *sum, const struct runs *voxels);

/* Gives the sums of a grid of `volume` voxels to a writer, whose record is f32 or f64. */
MUST_CHECK int grid_sum_write(struct grid_sum *sum, uint64_t volume, struct segment_writer *writer);

/* Leaves it empty. */
void grid_sum_free(struct grid_sum *sum);

#endif
