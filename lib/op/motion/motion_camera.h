/* The recent frames of one camera, and the motion among them. */
#ifndef OP_MOTION_CAMERA_H
#define OP_MOTION_CAMERA_H

#include "op/motion/auto_motion.h"
#include "op/motion/motion.h"
#include "op/motion/motion_image.h"

/* What all cameras share. */
struct motion_work {
    struct engine *engine;
    struct motion_options options;
    struct block scratch;
    struct block spent; /* the pixels of a frame that no camera needs any more */
    struct auto_motion automatic;
};

void motion_work_free(struct motion_work *work);

/* The frames of lead-in that a shard needs, and the most frames that a result comes late by. */
uint64_t motion_lead_in(const struct motion_options *options);
uint64_t motion_delay(const struct motion_options *options);

struct motion_camera;

/* `mask` is NULL, or u8 and outlives the camera. */
MUST_CHECK struct motion_camera *motion_camera_new(struct motion_work *work,
                                                   const struct luma *mask);
void motion_camera_free(struct motion_camera *camera);

/* Takes the current record of `in`. First fetch every result that is ready. */
MUST_CHECK int motion_camera_take(struct motion_camera *camera, struct source *in);

/* Says that no frame follows, which makes the last results ready. Any later frame begins anew. */
void motion_camera_end(struct motion_camera *camera);

/* The tags of the oldest frame that is still to give a result, or NULL. */
const struct tags *motion_camera_pending(const struct motion_camera *camera);

bool motion_camera_is_ready(const struct motion_camera *camera);

/* Replaces `result` by the next one, which is ready. */
MUST_CHECK int motion_camera_fetch(struct motion_camera *camera, struct motion_image *result);

#endif
