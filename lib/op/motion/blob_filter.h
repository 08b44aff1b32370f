/* Removes from a motion image what passed its automatic thresholds but is no moving object. */
#ifndef OP_MOTION_BLOB_FILTER_H
#define OP_MOTION_BLOB_FILTER_H

#include "op/motion/blobs.h"
#include "op/motion/motion_noise.h"

/* Replaces `kept` by the objects among the blobs of a job's result. It drops specks and, after
 * MOTION_CENTERED, unsteady edges and soft shadows. `level` is as in struct brightness. */
MUST_CHECK int blob_filter(const struct blobs *blobs, const struct motion_job *job,
                           const struct luma *now, double level, const struct noise_map *map,
                           struct buffer *scratch, struct runs *kept);

#endif
