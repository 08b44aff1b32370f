/* Finds which segments of different cameras show one object, and makes the model's points of them.
 *
 * It decides for each block of a few instants anew, so a track that passes from one object to
 * another is used for both. */
#ifndef OP_CALIB_ASSOCIATION_H
#define OP_CALIB_ASSOCIATION_H

#include "op/calib/sampling.h"

/* Replaces the points. Two segments match if their RMS distance from each other's epipolar lines is
 * under `gate` units, plus a share of the object's size. */
MUST_CHECK int associate(struct model *model, struct sampling sampling, double gate);

#endif
