/* What the search for a clock's offset compares: a few points along the paths in one camera, the
 * probe, and all that another camera saw at even steps of time, its timeline. */
#ifndef OP_CALIB_PROBE_H
#define OP_CALIB_PROBE_H

#include "op/calib/sampling.h"

enum {
    PROBE_POINTS = 96
};

struct probe_point {
    const struct segment *segment;
    int64_t tick; /* its time on the rig's clock, in steps */
    double at[2];
};

/* A point's `at` is (normalised - center) / spread, which conditions the linear fits. */
struct conditioning {
    double center[2];
    double spread;
    double scale; /* the camera's units in a length of 1 */
};

struct probe {
    double step; /* seconds in which the objects move by a few pixels */
    struct probe_point points[PROBE_POINTS];
    size_t count;
    struct conditioning conditioning;
};

struct probe_timeline {
    struct probe_point *points; /* by tick, and within a tick by descending travel */
    size_t *starts;             /* of each tick's points, and one more */
    int64_t first_tick;
    size_t ticks;
    struct conditioning conditioning;
};

/* Evenly along the longest paths within the span. */
void probe_init(struct probe *probe, const struct model_camera *camera, struct time_span span);

/* Spans of that length within the camera's footage, first those in which the objects cover the most
 * of the image. Returns their number. */
size_t probe_spans(const struct model_camera *camera, double seconds, struct time_span *spans,
                   size_t most);

/* Free it even after a failure. */
MUST_CHECK int probe_timeline_init(struct probe_timeline *timeline,
                                   const struct model_camera *camera, double step);
void probe_timeline_free(struct probe_timeline *timeline);

#endif
