/* Places cameras of which nothing is known: first a pair, and then one camera after another. */
#ifndef OP_CALIB_NEW_RIG_H
#define OP_CALIB_NEW_RIG_H

#include "base/pool.h"
#include "op/calib/model.h"

/* Fails with the cause if any camera cannot be placed. The world and the clock are those of one of
 * the cameras. Sets the priors for the final fit. */
MUST_CHECK int new_rig_place(struct model *model, struct pool *pool);

#endif
