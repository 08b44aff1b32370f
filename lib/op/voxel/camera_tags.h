/* The tags `camera-names` and `camera-models` of tsr(5), by which a grid's objects can be projected
 * back into the images that it was made from. */
#ifndef OP_CAMERA_TAGS_H
#define OP_CAMERA_TAGS_H

#include "camera/rig.h"
#include "stream/tags.h"

/* `cameras` has one for each of the rig's: fitted to its image, or NULL if it had none. */
MUST_CHECK int camera_tags_set(struct tags *tags, const struct rig *rig,
                               const struct camera *const *cameras);

/* Replaces `cameras` with a struct camera for each name. One that had no image projects nothing. */
MUST_CHECK int camera_tags_read(const struct tags *tags, struct buffer *cameras);

#endif
