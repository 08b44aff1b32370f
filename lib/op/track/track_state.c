#include "op/track/track_state.h"

#include <float.h>

/* These were tuned together with those of track_link.c. */

/* A gate's radius is GATE_DEVIATIONS standard deviations plus GATE_WALK_RADII times
 * track_walk_radius, and at most WIDEST_GATE times that radius. */
#define GATE_DEVIATIONS 5.0
#define GATE_WALK_RADII 0.4
#define WIDEST_GATE 2.5

/* The least standard deviation of a prediction, as a fraction of track_walk_radius. */
#define LEAST_DEVIATION 0.01

/* In ticks: track_walk_radius grows no further in a longer gap. */
#define LONGEST_WALK 4.0

/* The factor by which step_length decays after a shorter step. */
#define STEP_DECAY 0.95

/* In frames. */
#define FIRST_SCORE_FRAMES 5.0
#define MAX_SCORE_FRAMES 40.0

/* A track whose score is below CONFIRMED_SCORE fits its detections no better than chance. */
#define CONFIRMED_SCORE 1.8
#define MAX_SCORE 8.0

bool track_is_confirmed(const struct track *track)
{
    return track->has_velocity && track->score >= CONFIRMED_SCORE;
}

/* Without a limit, the radius after a long gap would include other objects. */
double track_walk_radius(const struct track *track, double elapsed)
{
    return track->step_length * sqrt(fmin(elapsed, LONGEST_WALK));
}

double track_predict(const struct track *track, double tick, struct prediction *prediction)
{
    double radius = track_walk_radius(track, tick - track->kalman.tick);

    *prediction = kalman_predict(&track->kalman, tick);
    prediction->deviation = fmax(prediction->deviation, LEAST_DEVIATION * radius) + DBL_MIN;
    return fmin(GATE_DEVIATIONS * prediction->deviation + GATE_WALK_RADII * radius,
                WIDEST_GATE * radius);
}

static void extend(struct track *track, const struct detection *next)
{
    double step = vector_distance(next->position, track->last.position) /
                  (next->when.tick - track->last.when.tick);

    track->step_length = fmax(step, STEP_DECAY * track->step_length);
    track->last = *next;
}

/* Each frame that the track has missed counts as one with a score of 0. */
static double decayed_score(const struct track *track, const struct detection *next, double memory)
{
    return track->score * pow(memory, (double)(next->when.frame - track->last.when.frame));
}

/* The score of a long track is a mean over more frames, so it stays confirmed through a crowd,
 * where every detection scores low. */
void track_update(struct track *track, const struct frame_points *points, size_t index)
{
    struct detection next = frame_points_detection(points, index);
    double score = fmin(frame_points_score(points, track->prediction.position, index), MAX_SCORE);
    double share = 1 / track->score_frames;

    track->score = decayed_score(track, &next, 1 - share) + share * score;
    track->score_frames = fmin(track->score_frames + score / MAX_SCORE, MAX_SCORE_FRAMES);
    kalman_update(&track->kalman, next.position, next.when.tick);
    extend(track, &next);
}

/* After a swerve the filters' state is of no use. */
void track_restart(struct track *track, const struct track_window *window, size_t index)
{
    struct detection next = frame_points_detection(&window->frames[0], index);
    double support = window_support(window, &track->last, index) / WINDOW_AHEAD;
    double kept = decayed_score(track, &next, 1 - 1 / FIRST_SCORE_FRAMES);

    track->score = fmin(fmax(support > 0 ? support + CONFIRMED_SCORE : 0, kept), MAX_SCORE);
    track->score_frames = FIRST_SCORE_FRAMES;
    track->has_velocity = true;
    kalman_start(&track->kalman, track->last.position, next.position,
                 next.when.tick - track->last.when.tick, next.when.tick);
    extend(track, &next);
}
