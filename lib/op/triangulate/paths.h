/* From points that were triangulated one by one to the paths of their objects. */
#ifndef OP_PATHS_H
#define OP_PATHS_H

#include "op/triangulate/correspondence.h"

/* Removes the points whose lines of sight are too nearly parallel, and smooths the others. There is
 * at least one. */
MUST_CHECK int paths_refine(struct world_points *points, const struct samples *samples);

#endif
