/* Decides which of one camera's detections are of one object. */
#ifndef OP_IMAGE_LINK_H
#define OP_IMAGE_LINK_H

#include "op/image_tracks/detections.h"

/* The owner of a detection that is in no track. */
#define LINK_DROPPED SIZE_MAX

/* In frames. Longer gaps count as this, so that frame numbers stay exact. */
#define LINK_LONGEST_STEP 1e6

/* The detections, at least one, have one label and are in order of their frames. Sets owners[i] to
 * the number of the track of detection i. Tracks are numbered from 0 without a gap. */
MUST_CHECK int link_detections(const struct image_detection *detections, size_t count,
                               size_t *owners);

/* The same for at most one detection a frame: they are one track, but for false ones and jumps. */
MUST_CHECK int link_lone_object(const struct image_detection *detections, size_t count,
                                size_t *owners);

/* Cuts linked tracks where they may have changed their object, and in footage drops the detections
 * that are of two objects, of part of one, or in no track of useful length. */
MUST_CHECK int cut_tracks(const struct image_detection *detections, size_t count, size_t *owners);

static inline double detection_distance(const struct image_detection *a,
                                        const struct image_detection *b)
{
    double x = a->point.pixel[0] - b->point.pixel[0];
    double y = a->point.pixel[1] - b->point.pixel[1];

    return sqrt(x * x + y * y);
}

#endif
