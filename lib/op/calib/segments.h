/* A camera's tracks as stretches without gaps, which can be sampled between frames. Times are the
 * camera's own, in its own unit. */
#ifndef OP_CALIB_SEGMENTS_H
#define OP_CALIB_SEGMENTS_H

#include <math.h>

#include "op/image_tracks/image_tracks.h"

enum {
    MOST_ACTIVE_SEGMENTS = 32 /* of one camera at a time; those that travel least are left out */
};

struct segment {
    const struct image_point *points;
    size_t count;
    const char *label; /* or NULL */
    double travel;     /* the length of its path in pixels, without the jitter */
};

struct segments {
    struct segment *items; /* by their first time */
    size_t count;
    struct image_point *points; /* of them all */
    size_t points_seen;         /* in the tracks, before false detections were left out */
    double period;              /* of a frame */
    double first;
    double last;
    double travel;

    /* What a pixel of 1920x1080 amounts to in these images. Tolerances are multiples of it. */
    double unit;
};

/* From a parabola through the points near a time. */
struct segment_sample {
    double pixel[2];
    double velocity[2];
    double scatter; /* RMS of those points about the parabola, in pixels */
    double size;    /* of the object */
};

/* Borrows the labels. Free the result even after a failure. */
MUST_CHECK int segments_init(struct segments *segments, const struct camera_tracks *tracks,
                             size_t width, size_t height);
void segments_free(struct segments *segments);

static inline double segment_start(const struct segment *segment)
{
    return segment->points[0].time;
}

static inline double segment_end(const struct segment *segment)
{
    return segment->points[segment->count - 1].time;
}

/* The first point at or after a time, or else the last. */
size_t segment_find(const struct segment *segment, double time);

/* False if the time is outside the segment, or too few points are near it. */
bool segment_sample(const struct segments *segments, const struct segment *segment, double time,
                    struct segment_sample *sample);

/* The pixels that it moves in a frame, less its jitter. */
static inline double segment_travel(const struct segments *segments,
                                    const struct segment_sample *sample)
{
    return fmax(0, hypot(sample->velocity[0], sample->velocity[1]) * segments->period -
                       sample->scatter);
}

/* The segments that overlap a span of time that only moves forward. All zero is the start. */
struct segment_sweep {
    const struct segment *active[MOST_ACTIVE_SEGMENTS];
    size_t count;
    size_t next;
};

void segment_sweep_advance(struct segment_sweep *sweep, const struct segments *segments,
                           double from, double to);

#endif
