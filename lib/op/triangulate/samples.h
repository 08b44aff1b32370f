/* Every camera's tracks as lines of sight at common instants. */
#ifndef OP_SAMPLES_H
#define OP_SAMPLES_H

#include "base/name_list.h"
#include "op/triangulate/instants.h"

#define NO_LABEL SIZE_MAX

/* In periods of its camera: a track is not interpolated across a longer step. */
#define SAMPLES_LONGEST_STEP 3.5

struct sample {
    struct sight_line line; /* its direction is NaN for a pixel that cannot be undistorted */
    double pixel[2];
};

/* A part of a track without a long gap. */
struct segment {
    const struct view *view;
    size_t track; /* counted through all cameras */
    size_t label; /* an index in `labels`, or NO_LABEL */
    size_t first; /* its first instant */
    size_t count; /* at least one */
    struct sample *samples;
};

/* Set the first two, and leave the rest zero. */
struct samples {
    struct view *views;
    size_t view_count;
    struct instants instants;
    struct segment *segments; /* in order of their first instants */
    size_t segment_count;
    size_t track_count;
    struct name_list labels; /* distinct, in the order of the input */
};

MUST_CHECK int samples_make(struct samples *samples);
void samples_free(struct samples *samples);

/* Whether all labels are numbers. */
bool samples_have_numbers(const struct samples *samples);

/* NULL if it has none at that instant. */
static inline const struct sample *segment_at(const struct segment *segment, size_t instant)
{
    size_t index = instant - segment->first;

    if (index >= segment->count || isnan(segment->samples[index].line.direction.at[0]))
        return NULL;
    return &segment->samples[index];
}

/* The segments that have a sample at an instant. Set the first, and leave the rest zero. */
struct sweep {
    const struct samples *samples;
    const struct segment **present; /* in order of label, and then of camera */
    size_t count;

    const struct segment **open;
    size_t open_count;
    size_t next;
};

MUST_CHECK int sweep_begin(struct sweep *sweep);

/* Instants must rise. */
void sweep_move(struct sweep *sweep, size_t instant);
void sweep_free(struct sweep *sweep);

#endif
