/* One track: where it looks for its object, and what it learns from each detection that it gets. */
#ifndef OP_TRACK_STATE_H
#define OP_TRACK_STATE_H

#include <stdbool.h>

#include "op/track/kalman.h"
#include "op/track/track_window.h"

/* Set the first two, and leave the rest zero. */
struct track {
    size_t number;
    struct detection last;
    bool has_course; /* it has two detections or more */
    struct course course;
    double stride;  /* its longest recent step in a tick */
    double clarity; /* the recent mean of snapshot_clarity */
    double credit;  /* how many frames that mean stands for */

    /* In the current frame. */
    bool continued;
    struct forecast forecast;
    double gate;
};

/* Whether it has a course that fits its detections better than chance would. */
bool track_is_sure(const struct track *track);

/* How far a walk of random strides gets in so many ticks. */
double track_leeway(const struct track *track, double elapsed);

/* For a track with a course. Returns its gate: how far from the forecast its object may lie. */
double track_look_out(const struct track *track, double tick, struct forecast *forecast);

/* Takes a detection that lies where `forecast` expected it. */
void track_follow(struct track *track, const struct snapshot *snapshot, size_t index);

/* Takes a detection of the window's first frame, and begins a new course with that step. */
void track_set_out(struct track *track, const struct track_window *window, size_t index);

#endif
