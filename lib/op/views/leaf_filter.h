/* A quick test of all the leaves of a brick at once. Scattered noise touches the image of nearly
 * every brick, but in few leaves do enough cameras see it. */
#ifndef OP_VIEWS_LEAF_FILTER_H
#define OP_VIEWS_LEAF_FILTER_H

#include "op/views/octree.h"

/* Gives the brick's `leaves`, from its other members. */
uint64_t leaf_filter(const struct host_views *host, const struct brick *brick);

#endif
