/* The points that cameras saw, before they are grouped into tracks. */
#ifndef OP_DETECTIONS_H
#define OP_DETECTIONS_H

#include <math.h>

#include "base/name_list.h"
#include "op/image_tracks/image_tracks.h"

struct image_detection {
    struct image_point point; /* its time may still be NaN */
    double frame;             /* whole, or NaN */
    double label;             /* an index in the operand's `labels`, else a number; NaN for none */
};

struct detected_camera {
    struct camera_tracks camera; /* without tracks */
    struct buffer detections;    /* struct image_detection, in any order */
};

/* What one operand holds. All zero is empty. */
struct detections {
    struct detected_camera *cameras;
    size_t count;
    struct name_list labels;
};

static inline struct image_detection *detections_of(const struct detected_camera *camera,
                                                    size_t *count)
{
    *count = camera->detections.size / sizeof(struct image_detection);
    return (void *)camera->detections.data;
}

/* Earlier cameras may move. */
MUST_CHECK struct detected_camera *detections_add_camera(struct detections *found,
                                                         const char *name);
void detections_free(struct detections *found);

/* Gives a camera its clock and its tracks. It reorders the detections. */
MUST_CHECK int detections_group(struct detected_camera *camera, const struct name_list *labels);

void camera_tracks_free(struct camera_tracks *camera);

#endif
