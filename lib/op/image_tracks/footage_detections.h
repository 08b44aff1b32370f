/* Finds the centres of what moves in footage, as vmotion and vpeaks do. */
#ifndef OP_FOOTAGE_DETECTIONS_H
#define OP_FOOTAGE_DETECTIONS_H

#include "op/image_tracks/detections.h"

/* Reads the current record, and all that follow: frames of any cameras, or their motion images.
 * `found` is empty. */
MUST_CHECK int footage_detections_read(struct detections *found, struct source *in,
                                       unsigned threads);

#endif
