/* The cameras as the options give them, before any fit. */
#ifndef OP_CALIB_FIRST_GUESS_H
#define OP_CALIB_FIRST_GUESS_H

#include "op/calib/calib.h"

/* Sets all of each camera but its segments, and the result's `members` and `rate_is_assumed`. */
MUST_CHECK int guess_cameras(const struct image_tracks *tracks, const struct calib_options *options,
                             struct model_camera *cameras, struct calib_result *result);

#endif
