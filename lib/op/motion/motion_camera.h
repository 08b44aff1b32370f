/* The recent frames of one camera, and the motion among them. */
#ifndef OP_MOTION_CAMERA_H
#define OP_MOTION_CAMERA_H

#include "op/motion/luma.h"
#include "op/motion/motion.h"
#include "op/motion/operation.h"

/* What all cameras share. */
struct motion_work {
    struct engine *engine;
    struct motion_options options;
    struct block scratch;
    struct block spent; /* the pixels of a frame that no camera needs any more */

    /* The newest result. */
    struct record record;
    struct runs runs;
};

struct motion_camera;

/* How many frames before its newest a result depends on. */
uint64_t motion_depth(const struct motion_options *options);

/* `mask` is NULL, or u8 and outlives the camera. */
MUST_CHECK struct motion_camera *motion_camera_new(struct motion_work *work,
                                                   const struct luma *mask);
void motion_camera_free(struct motion_camera *camera);

/* The frames that it has taken. */
uint64_t motion_camera_frames(const struct motion_camera *camera);

/* Takes the current record of `in`. If that completes a result, sets *ready and leaves it in the
 * work. */
MUST_CHECK int motion_camera_take(struct motion_camera *camera, struct source *in, bool *ready);

#endif
