/* Bundle adjustment: Levenberg-Marquardt over the cameras' parameters with a Cauchy loss. The
 * points are eliminated by the Schur complement, and fitted anew after each step. */
#ifndef OP_CALIB_ADJUSTMENT_H
#define OP_CALIB_ADJUSTMENT_H

#include "op/calib/model.h"

/* Takes at most that many steps. `gate` is that of the association, or 0 if the points were matched
 * in another way. Sets the observations' errors, and the model's `noise`, `loss_scale` and
 * `correlation`. */
MUST_CHECK int adjust(struct model *model, unsigned steps, double gate);

/* The standard deviations of each camera's parameters, after `adjust`. They are 0 for one that is
 * fixed, and all infinite if the data leave any undetermined. */
MUST_CHECK int adjustment_deviations(const struct model *model, double (*deviations)[PARAMETERS]);

#endif
