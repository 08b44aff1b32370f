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

/* A step is smooth if its prediction was off by less than this fraction of it. */
#define SMOOTH_ERROR 0.3

/* Any other step moves usual_step towards itself by this factor, which leads to their median. It
 * counts for step_length as at most LONGEST_ROUGH_STEP times that. */
#define USUAL_STEP_GAIN 1.1
#define LONGEST_ROUGH_STEP 1.5

enum {
    FIRST_STEPS = 3 /* count in full, and their mean is the first usual_step */
};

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

/* Among other detections, a long step that is no part of a smooth path may be a jump to one of
 * them. If it widened the gate in full, the next jump could be longer still. */
static void extend(struct track *track, const struct frame_points *points, size_t index,
                   bool is_smooth)
{
    struct detection next = frame_points_detection(points, index);
    double step = vector_distance(next.position, track->last.position) /
                  (next.when.tick - track->last.when.tick);
    bool was_alone = track->is_alone;

    track->is_alone = frame_points_count(points) == 1;
    if (!is_smooth && track->steps < FIRST_STEPS) {
        track->usual_step += (step - track->usual_step) / (double)(track->steps + 1);
    } else if (is_smooth || (was_alone && track->is_alone)) {
        track->usual_step = fmax(step, STEP_DECAY * track->usual_step);
    } else {
        track->usual_step *= step > track->usual_step ? USUAL_STEP_GAIN : 1 / USUAL_STEP_GAIN;
        step = fmin(step, LONGEST_ROUGH_STEP * track->usual_step);
    }
    track->step_length = fmax(step, STEP_DECAY * track->step_length);
    track->last = next;
    track->steps++;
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
    bool is_smooth = vector_distance(next.position, track->prediction.position) <
                     SMOOTH_ERROR * vector_distance(next.position, track->last.position);

    track->score = decayed_score(track, &next, 1 - share) + share * score;
    track->score_frames = fmin(track->score_frames + score / MAX_SCORE, MAX_SCORE_FRAMES);
    kalman_update(&track->kalman, next.position, next.when.tick);
    extend(track, points, index, is_smooth);
}

/* Whether a detection moves on along a line, at half the speed of the step to it or more. */
static bool moves_on(const struct track *track, const struct track_window *window, size_t index)
{
    struct detection next = frame_points_detection(&window->frames[0], index);
    double elapsed = next.when.tick - track->last.when.tick;
    struct vector velocity;

    return window_velocity(window, index, 0, &velocity) &&
           2 * vector_length(velocity) * elapsed >
               vector_distance(next.position, track->last.position);
}

/* After a swerve the filters' state is of no use. */
void track_restart(struct track *track, const struct track_window *window, size_t index)
{
    struct detection next = frame_points_detection(&window->frames[0], index);
    double support = window_support(window, &track->last, &track->candidates, index) / WINDOW_AHEAD;
    double kept = decayed_score(track, &next, 1 - 1 / FIRST_SCORE_FRAMES);

    track->score = fmin(fmax(support > 0 ? support + CONFIRMED_SCORE : 0, kept), MAX_SCORE);
    track->score_frames = FIRST_SCORE_FRAMES;
    track->has_velocity = true;
    kalman_start(&track->kalman, track->last.position, next.position,
                 next.when.tick - track->last.when.tick, next.when.tick);
    extend(track, &window->frames[0], index, moves_on(track, window, index));
}
