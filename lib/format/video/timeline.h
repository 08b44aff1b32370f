/* When a writer shows each frame, in seconds from the start of its output. */
#ifndef FORMAT_TIMELINE_H
#define FORMAT_TIMELINE_H

#include "format/video/clip.h"

/* A segment is a run of frames of one source whose times ascend. Each follows the one before. */
struct frame_timing {
    double start;
    double duration; /* as far as the frame itself says */
    bool starts_segment;
    bool skips_frames;    /* frames of its source before it were left out */
    double segment_start; /* of its sound, which may come before its first frame */
    double offset;        /* from a time in its source to the same moment of the output */
    bool in_step;         /* the offset applies to it: --fps has not moved it away from its sound */
};

/* Set the first three members, and leave the others zero. */
struct timeline {
    struct ratio rate;
    bool is_constant; /* frames are one period apart, whatever their tags say */
    bool has_sound;   /* a source whose sound starts before its first frame keeps that lead */

    struct frame_timing last;
    double grid_start; /* of the segment's first frame */
    bool is_on_grid;   /* so far the segment's frames are whole periods apart */
    int64_t last_time;
    int64_t last_number;
    struct tags last_source;
};

/* Places the next frame. */
MUST_CHECK int timeline_add(struct timeline *timeline, const struct tags *tags,
                            struct frame_timing *timing);

/* When the last frame ends. */
double timeline_end(const struct timeline *timeline);

void timeline_free(struct timeline *timeline);

/* Fits frames to a constant rate. Set `rate`, and leave the other members zero. */
struct rate_converter {
    struct ratio rate;
    double rate_error; /* the share by which frames may come faster without being dropped */
    uint64_t written;
    bool has_dropped;
};

/* How often the previous frame must be repeated to fill the time until `start`. Fails if that is
 * more often than anyone can want. */
MUST_CHECK int rate_converter_fill(struct rate_converter *converter, double start,
                                   uint64_t *repeats);

/* After that, whether the frame at `start` is written. It is not if its period has passed, and
 * the first time a warning says so for the output `name`. */
bool rate_converter_keeps(struct rate_converter *converter, double start, const char *name);

#endif
