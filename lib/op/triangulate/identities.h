/* Decides which points of different instants are of one object. */
#ifndef OP_IDENTITIES_H
#define OP_IDENTITIES_H

#include "op/triangulate/correspondence.h"

/* Sets the `object` of each point: the index of a label, or for an object without one a number
 * from the count of labels up. No object is twice at an instant. Those of an instant are sorted. */
MUST_CHECK int identities_assign(struct world_points *points, const struct samples *samples,
                                 bool labels_fit);

#endif
