/* Removes from a motion image what passed its automatic thresholds but is no moving object. */
#ifndef OP_MOTION_BLOB_FILTER_H
#define OP_MOTION_BLOB_FILTER_H

#include "op/motion/blobs.h"
#include "op/motion/motion_noise.h"

/* What a motion image was made from. */
struct blob_source {
    const struct motion_job *job;
    const struct luma *now;
    const struct noise_map *map;
    double level;  /* as in struct brightness */
    bool is_brief; /* the clip is so short that a slow object is not told from a shaking edge */
};

/* Replaces `kept` by the objects among the blobs. It drops specks of noise and, after
 * MOTION_CENTERED, unsteady edges, soft shadows and the places that objects have left. */
MUST_CHECK int blob_filter(const struct blobs *blobs, const struct blob_source *source,
                           struct buffer *scratch, struct runs *kept);

#endif
