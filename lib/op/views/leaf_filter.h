/* A quick test of all the leaves of a brick at once. Scattered noise touches the image of nearly
 * every brick, but in few leaves do enough cameras see it. */
#ifndef OP_VIEWS_LEAF_FILTER_H
#define OP_VIEWS_LEAF_FILTER_H

#include "op/views/octree.h"

/* Gives the `leaves` of the brick that begins at `first`. No voxel of it has a K below `least`. */
uint64_t leaf_filter(const struct host_views *host, const uint32_t first[3], size_t least);

#endif
