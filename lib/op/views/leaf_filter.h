/* A quick test of all 64 leaves of a brick at once, and then of all 64 voxels of each leaf that is
 * left. Scattered noise touches the image of nearly every brick, but in few voxels do enough
 * cameras see it. */
#ifndef OP_VIEWS_LEAF_FILTER_H
#define OP_VIEWS_LEAF_FILTER_H

#include "op/views/octree.h"

enum {
    LEAF_FILTER_BATCH = 64
};

/* Sets the `parts` of up to LEAF_FILTER_BATCH bricks. */
void leaf_filter(const struct host_views *host, struct cube *bricks, size_t count);

#endif
