/* Calibrates and synchronises cameras from what they saw move: see vcalib(1). */
#ifndef OP_CALIB_H
#define OP_CALIB_H

#include "base/pool.h"
#include "camera/rig.h"
#include "op/calib/model_scene.h"

/* The frames a second of tables that have no times, if nothing else tells. */
#define CALIB_ASSUMED_RATE 30.0

struct calib_options {
    const struct rig *known; /* lenses alone, or cameras to refine; or NULL */
    size_t size[2];          /* of the images of a table that `known` does not describe; or 0 */
    double frame_rate;       /* of tables without times, or 0 */
};

struct calib_result {
    struct scene scene;                /* with the cameras in the order of the tracks */
    size_t members[CALIB_MAX_CAMERAS]; /* their places in `known` */
    bool lenses_changed;               /* those that were given did not fit */
    bool rate_is_assumed;              /* so the clock's seconds may not be real ones */
};

/* A new world has the axes of a camera and no unit. The result borrows the names of the tracks, and
 * does not depend on the threads. Free its scene even after a failure. */
MUST_CHECK int calibrate(const struct image_tracks *tracks, const struct calib_options *options,
                         struct pool *pool, struct calib_result *result);

#endif
