/* Tests of whether footage fixes a rig. Each fails with the camera and what to film. */
#ifndef OP_CALIB_CHECKS_H
#define OP_CALIB_CHECKS_H

#include "op/calib/sampling.h"

/* Before any fit: the camera saw something move, and not along one line. */
MUST_CHECK int check_motion(const struct model_camera *camera);

/* The rest are for a model that was last fitted with this sampling. */

/* The paths are not nearly in a plane. */
MUST_CHECK int check_volume(const struct model *model);

/* Each camera agrees with the others, and did so from start to end. */
MUST_CHECK int check_agreement(const struct model *model, struct sampling sampling);

/* No pose, focal length or clock is left uncertain. */
MUST_CHECK int check_certainty(const struct model *model);

#endif
