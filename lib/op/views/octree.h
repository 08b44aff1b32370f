/* The search for lit voxels. A cell is dropped as soon as too few cameras can see motion in it, so
 * the cost follows the motion and not the grid. It never drops a cell that has a voxel above 0. */
#ifndef OP_VIEWS_OCTREE_H
#define OP_VIEWS_OCTREE_H

#include "op/views/host.h"

/* The grid is cut into blocks, those into bricks, and those into leaves, the smallest cells. All
 * counts are along a side, but for BRICK_VOXELS. */
enum {
    LEAF_SIDE = 4,
    BRICK_LEAVES = 4,
    BRICK_SIDE = BRICK_LEAVES * LEAF_SIDE,
    BRICK_VOXELS = BRICK_SIDE * BRICK_SIDE * BRICK_SIDE,
    BLOCK_BRICKS = 4,
    BLOCK_SIDE = BLOCK_BRICKS * BRICK_SIDE
};

/* A block, brick or leaf. It may stick out of the grid's high faces. */
struct cube {
    uint32_t first[3]; /* its first voxel */
    uint32_t least;    /* no voxel of it has a lower K */
    uint64_t parts; /* a bit for each of its 4x4x4 parts, in C order, that may hold a lit voxel */
};

/* Appends to `blocks` those that may hold a lit voxel. */
MUST_CHECK int octree_find_blocks(const struct host_views *host, struct buffer *blocks);

/* Appends to `bricks`, in no useful order, those of a block that may hold one. */
MUST_CHECK int octree_find_bricks(const struct host_views *host, struct cube block,
                                  struct buffer *bricks);

/* Sets the lit voxels of a brick in `values`, which are in C order, and leaves the others as they
 * are. Returns whether there were any. */
bool octree_fill_brick(const struct host_views *host, struct cube brick,
                       float values[BRICK_VOXELS]);

#endif
