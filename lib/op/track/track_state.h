/* One track: its prediction and gate, and its update from each detection. */
#ifndef OP_TRACK_STATE_H
#define OP_TRACK_STATE_H

#include <stdbool.h>

#include "op/track/kalman.h"
#include "op/track/track_window.h"

/* Set the first two, and leave the rest zero. */
struct track {
    size_t number;
    struct detection last;
    bool has_velocity; /* it has two detections or more */
    bool is_alone;     /* the last was the only one of its frame */
    struct kalman_bank kalman;
    double step_length; /* its longest recent step in a tick */
    double usual_step;  /* about the median of its recent steps */
    uint64_t steps;
    double score;        /* the recent mean of frame_points_score */
    double score_frames; /* the number of frames in that mean */

    /* In the current frame. */
    bool continued;
    struct prediction prediction;
    double gate;

    /* If the first round has not continued it. */
    struct candidates candidates;       /* around `last` */
    double supports[WINDOW_CANDIDATES]; /* of the steps to them; negative for one it may not take */
};

/* Whether its predictions fit its detections better than chance would. */
bool track_is_confirmed(const struct track *track);

/* The typical distance of a random walk of step_length a tick, after so many ticks. */
double track_walk_radius(const struct track *track, double elapsed);

/* For a track with a velocity. Returns its gate: how far from the prediction its object may lie. */
double track_predict(const struct track *track, double tick, struct prediction *prediction);

/* Takes a detection within the gate. */
void track_update(struct track *track, const struct frame_points *points, size_t index);

/* Takes one of its candidates, and restarts the filters from that step. */
void track_restart(struct track *track, const struct track_window *window, size_t index);

#endif
