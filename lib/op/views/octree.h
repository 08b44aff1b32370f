/* The search for lit voxels. A cell is dropped as soon as too few cameras can see motion in it, so
 * the cost follows the motion and not the grid. It never drops a cell that has a voxel above 0. */
#ifndef OP_VIEWS_OCTREE_H
#define OP_VIEWS_OCTREE_H

#include "op/views/host.h"

enum {
    BLOCK_SIDE = 64,
    BRICK_SIDE = 16,
    BRICK_VOXELS = BRICK_SIDE * BRICK_SIDE * BRICK_SIDE,
    BRICK_LEAVES = 4 /* along a side: the smallest cells */
};

/* A cube of the grid, by its first voxel. It may stick out of the grid's high faces. */
struct brick {
    uint32_t first[3];
    uint64_t leaves; /* a bit for each, in C order, that may hold a lit voxel */
};

/* Appends to `blocks` the cubes of BLOCK_SIDE that may hold a lit voxel, each as its first brick.
 */
MUST_CHECK int octree_find_blocks(const struct host_views *host, struct buffer *blocks);

/* Appends to `bricks`, in no useful order, those of a block that may hold one. */
MUST_CHECK int octree_find_bricks(const struct host_views *host, struct brick block,
                                  struct buffer *bricks);

/* Sets the lit voxels of a brick in `values`, which are in C order, and leaves the others as they
 * are. Returns whether there were any. */
bool octree_fill_brick(const struct host_views *host, struct brick brick,
                       float values[BRICK_VOXELS]);

#endif
