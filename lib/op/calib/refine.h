/* Mends cameras that are nearly right, and keeps their world. */
#ifndef OP_CALIB_REFINE_H
#define OP_CALIB_REFINE_H

#include "base/pool.h"
#include "op/calib/model.h"

/* Fails with the cause if a camera fits no other. Sets the priors for the final fit. The first
 * camera keeps its clock. */
MUST_CHECK int refine_place(struct model *model, struct pool *pool);

#endif
