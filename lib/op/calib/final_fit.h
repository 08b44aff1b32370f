/* The last fit, at every frame, with the parameters that only a nearly right rig can tell. */
#ifndef OP_CALIB_FINAL_FIT_H
#define OP_CALIB_FINAL_FIT_H

#include "op/calib/sampling.h"

/* Sets the sampling that it used, and whether it changed the lenses that were known. */
MUST_CHECK int final_fit(struct model *model, struct sampling *sampling, bool *lenses_changed);

#endif
