#include "op/track/track_link.h"

#include <float.h>
#include <string.h>

#include "base/size.h"
#include "op/track/track_state.h"

/* The constants were tuned on simulated flight, bouncing and wandering, with noise from nothing to
 * a whole step, missed detections and false ones. tests/lib/flights.py makes such scenes. */

/* An object that swerves or bounces stays within this many times its track_walk_radius. */
#define WIDEST_SWERVE 2.0

/* A detection counts as two merged objects if it lies at most MERGE_STEPS step lengths outside
 * their gates, and its distances from their predictions differ by less than the factor
 * MERGE_BALANCE. */
#define MERGE_STEPS 1.5
#define MERGE_BALANCE 6.0

/* Two paths meet if they come within this many step lengths of each other at one time. */
#define MEETING_STEPS 1.5

/* In the second round, against distances that cost from 0 to 1. */
#define UNPAIRED_COST 4.0

enum {
    MEETING_TIMES = 12, /* within a gap, at which paths are compared */
    RETURN_AHEAD = 3    /* frames searched for an object that a track has missed */
};

/* The second round is shared among threads if it may take a millisecond or more. */
enum {
    TRACKS_A_TASK = 64,
    THREADED_TRACKS = 512
};

/* What is known of a detection of the current frame. */
struct detection_state {
    bool taken;

    /* Distances to the predictions of the two nearest tracks that have no better detection. */
    double nearest;
    double second;
};

static struct track *tracks_of(const struct linker *linker)
{
    return (void *)linker->tracks.data;
}

static size_t track_count(const struct linker *linker)
{
    return linker->tracks.size / sizeof(struct track);
}

static struct detection_state *state_of(const struct linker *linker, size_t index)
{
    return (struct detection_state *)(void *)linker->detection_states.data + index;
}

/* Objects that touch are detected as one, between them. That position must not update either's
 * filters. */
static bool is_merged(const struct detection_state *state)
{
    return state->second < MERGE_BALANCE * state->nearest;
}

/* Without times, a frame counts as a second. */
static double seconds_between(const struct timestamp *earlier, const struct timestamp *later)
{
    double seconds = later->time - earlier->time;

    return isnan(seconds) ? (double)(later->frame - earlier->frame) : seconds;
}

static bool is_too_fast(const struct linker *linker, const struct track *track,
                        const struct detection *next)
{
    return linker->limits.max_speed > 0 &&
           vector_distance(next->position, track->last.position) >
               linker->limits.max_speed * seconds_between(&track->last.when, &next->when);
}

/* Drops the tracks that have been missing for too long, and predicts the positions of the
 * others. */
static void predict_tracks(struct linker *linker, const struct timestamp *now)
{
    for (size_t i = track_count(linker); i-- > 0;) {
        struct track *track = &tracks_of(linker)[i];

        if (!link_gap_allowed(&linker->limits, track->last.when.frame, now->frame)) {
            linker->tracks.size -= sizeof *track;
            memmove(track, &tracks_of(linker)[track_count(linker)], sizeof *track);
            continue;
        }
        track->continued = false;
        track->prediction = (struct prediction){track->last.position};
        track->gate = track->has_velocity ? track_predict(track, now->tick, &track->prediction) : 0;
    }
}

/* Raises *unpaired to what a detection at the edge of the gate would cost. */
static int add_gated_pairs(struct linker *linker, const struct frame_points *points, size_t row,
                           double *unpaired)
{
    const struct track *track = &tracks_of(linker)[row];
    struct neighbour found[WINDOW_CANDIDATES];
    size_t count = nearest_find(&points->tree, &track->prediction.position, track->gate, found,
                                WINDOW_CANDIDATES);

    for (size_t i = 0; i < count; i++) {
        struct detection next = frame_points_detection(points, found[i].index);
        double cost = prediction_cost(&track->prediction, found[i].distance);

        if (!isfinite(cost) || is_too_fast(linker, track, &next))
            continue;
        if (assignment_allow(&linker->assignment, (struct pairing){row, found[i].index, cost}) < 0)
            return -1;
        *unpaired = fmax(*unpaired, prediction_cost(&track->prediction, track->gate) + 1);
    }
    return 0;
}

/* Whether the object reappears within its gate in a later frame, and so was only missed. If so,
 * interpolates its position in this frame. */
static bool find_reappearance(const struct linker *linker, const struct track *track,
                              const struct track_window *window, struct vector *position)
{
    const struct detection *last = &track->last;

    for (size_t i = 1; i < size_min(window->count, 1 + RETURN_AHEAD); i++) {
        const struct frame_points *later = &window->frames[i];
        struct prediction prediction;
        struct neighbour found;
        double gate = track_predict(track, later->when.tick, &prediction);

        if (!link_gap_allowed(&linker->limits, last->when.frame, later->when.frame))
            break;
        if (nearest_find(&later->tree, &prediction.position, gate, &found, 1) == 1) {
            struct vector displacement =
                vector_minus(frame_points_detection(later, found.index).position, last->position);

            *position = vector_step(last->position, displacement,
                                    (window->frames[0].when.tick - last->when.tick) /
                                        (later->when.tick - last->when.tick));
            return true;
        }
    }
    return false;
}

/* Whether a step needs no support from the frames that follow. */
static bool is_plausible_step(const struct linker *linker, const struct track *track,
                              const struct track_window *window, const struct detection *next)
{
    const struct detection *last = &track->last;
    double distance = vector_distance(next->position, last->position);
    double frames = (double)(next->when.frame - last->when.frame);

    if (track_is_confirmed(track) &&
        distance <= WIDEST_SWERVE * track_walk_radius(track, next->when.tick - last->when.tick))
        return true;

    /* With nothing else in view, the object may have gone anywhere that its speed allows. */
    double lone_speed = track->is_alone ? window_lone_speed(window) : NAN;
    if (lone_speed >= 0 &&
        distance <= fmax(lone_speed, track->step_length) * (next->when.tick - last->when.tick))
        return true;
    /* A limit that grew with the gap would soon admit any false detection. */
    if (linker->limits.max_speed > 0)
        return distance * frames <=
               linker->limits.max_speed * seconds_between(&last->when, &next->when);
    return !track->has_velocity && window->count <= 2 && frames == 1;
}

/* Whether the object bounced, stopped or set off while it was missed: its predicted path then meets
 * the one that leads to the detection. */
static bool turned_in_gap(const struct track *track, const struct track_window *window,
                          size_t index)
{
    struct detection next = frame_points_detection(&window->frames[0], index);
    double elapsed = next.when.tick - track->last.when.tick;
    struct vector velocity;

    if (!track_is_confirmed(track) || next.when.frame - track->last.when.frame < 2 ||
        !window_velocity(window, index, track->step_length, &velocity))
        return false;

    double tolerance = MEETING_STEPS * fmax(track->step_length, vector_length(velocity));
    for (unsigned i = 0; i <= MEETING_TIMES; i++) {
        double before = elapsed * i / MEETING_TIMES;
        struct prediction expected = kalman_predict(&track->kalman, next.when.tick - before);

        if (vector_distance(expected.position, vector_step(next.position, velocity, -before)) <=
            tolerance)
            return true;
    }
    return false;
}

/* Whether a detection lies within the gate around a missed object's interpolated position. False
 * after merged detections, which make the track's last position unreliable. */
static bool is_near_path(const struct track *track, struct vector interpolated,
                         struct vector position)
{
    return track->kalman.tick == track->last.when.tick &&
           vector_distance(position, interpolated) <= track->gate;
}

static void judge_candidates(const struct linker *linker, const struct track_window *window,
                             struct track *track)
{
    const struct frame_points *points = &window->frames[0];
    const struct neighbour *found = track->candidates.nearest;
    struct vector interpolated = {{0}};
    bool was_missed =
        track_is_confirmed(track) && find_reappearance(linker, track, window, &interpolated);

    window_candidates(window, &track->last, &track->candidates);
    for (size_t i = 0; i < track->candidates.count; i++) {
        const struct detection_state *state = state_of(linker, found[i].index);
        struct detection next = frame_points_detection(points, found[i].index);
        bool is_shared =
            track_is_confirmed(track) && is_merged(state) &&
            vector_distance(next.position, track->prediction.position) <= state->second;

        track->supports[i] = -1;
        if (state->taken || is_too_fast(linker, track, &next) ||
            (was_missed && !is_shared && !is_near_path(track, interpolated, next.position)))
            continue;

        double support = window_support(window, &track->last, &track->candidates, found[i].index);
        if (support > 0 || is_shared || is_plausible_step(linker, track, window, &next) ||
            turned_in_gap(track, window, found[i].index))
            track->supports[i] = support;
    }
}

struct second_round {
    const struct linker *linker;
    const struct track_window *window;
};

static int judge_tracks(void *context, size_t task, unsigned worker)
{
    const struct second_round *round = context;
    struct track *tracks = tracks_of(round->linker);
    size_t end = size_min((task + 1) * TRACKS_A_TASK, track_count(round->linker));

    (void)worker;
    for (size_t row = task * TRACKS_A_TASK; row < end; row++) {
        if (!tracks[row].continued)
            judge_candidates(round->linker, round->window, &tracks[row]);
    }
    return 0;
}

static double squared_extent(const struct linker *linker)
{
    double farthest = 0;

    for (size_t row = 0; row < track_count(linker); row++) {
        const struct track *track = &tracks_of(linker)[row];
        const struct candidates *candidates = &track->candidates;

        if (!track->continued && candidates->count > 0)
            farthest = fmax(farthest, candidates->nearest[candidates->count - 1].distance);
    }
    return fmax(farthest * farthest, DBL_MIN);
}

static int add_ungated_pairs(struct linker *linker, const struct track_window *window)
{
    size_t count = track_count(linker);

    if (pool_run(count >= THREADED_TRACKS ? linker->pool : NULL, size_div_up(count, TRACKS_A_TASK),
                 judge_tracks, &(struct second_round){linker, window}) < 0)
        return -1;

    double extent = squared_extent(linker);
    for (size_t row = 0; row < count; row++) {
        const struct track *track = &tracks_of(linker)[row];

        for (size_t i = 0; !track->continued && i < track->candidates.count; i++) {
            const struct neighbour *found = &track->candidates.nearest[i];

            if (track->supports[i] < 0)
                continue;

            double cost = found->distance * found->distance / extent - track->supports[i];
            if (assignment_allow(&linker->assignment, (struct pairing){row, found->index, cost}) <
                0)
                return -1;
        }
    }
    return 0;
}

/* Notes, after the first round, which detections lie between tracks. */
static void find_merges(struct linker *linker, const struct frame_points *points)
{
    for (size_t row = 0; row < track_count(linker); row++) {
        const struct pairing *pairing = assignment_of(&linker->assignment, row);
        const struct track *track = &tracks_of(linker)[row];
        struct neighbour found = {pairing ? pairing->column : 0};

        if (pairing)
            found.distance = vector_distance(frame_points_detection(points, found.index).position,
                                             track->prediction.position);
        else if (!track_is_confirmed(track) ||
                 frame_points_nearest(points, track->prediction.position, &found, 1) == 0 ||
                 found.distance > track->gate + MERGE_STEPS * track->step_length)
            continue;

        struct detection_state *state = state_of(linker, found.index);
        state->second = fmin(state->second, fmax(state->nearest, found.distance));
        state->nearest = fmin(state->nearest, found.distance);
    }
}

/* Applies a round's solution, and returns how many detections it has used. */
static size_t apply_assignment(struct linker *linker, const struct track_window *window,
                               bool expected, size_t *owners)
{
    size_t assigned = 0;

    for (size_t row = 0; row < track_count(linker); row++) {
        const struct pairing *pairing = assignment_of(&linker->assignment, row);
        struct track *track = &tracks_of(linker)[row];

        if (!pairing)
            continue;

        struct detection next = frame_points_detection(&window->frames[0], pairing->column);
        if (track_is_confirmed(track) && is_merged(state_of(linker, pairing->column)))
            track->last = next;
        else if (expected)
            track_update(track, &window->frames[0], pairing->column);
        else
            track_restart(track, window, pairing->column);
        track->continued = true;
        state_of(linker, pairing->column)->taken = true;
        owners[pairing->column] = track->number;
        assigned++;
    }
    return assigned;
}

int linker_link(struct linker *linker, const struct track_window *window, size_t *owners)
{
    const struct frame_points *points = &window->frames[0];
    size_t count = frame_points_count(points);
    double unpaired = -DBL_MAX;

    predict_tracks(linker, &points->when);
    if (buffer_prepare(&linker->detection_states, count, sizeof(struct detection_state)) < 0 ||
        assignment_reset(&linker->assignment, track_count(linker), count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        *state_of(linker, i) = (struct detection_state){false, INFINITY, INFINITY};
        owners[i] = LINK_NEW;
    }
    for (size_t row = 0; row < track_count(linker); row++) {
        if (track_is_confirmed(&tracks_of(linker)[row]) &&
            add_gated_pairs(linker, points, row, &unpaired) < 0)
            return -1;
    }
    assignment_solve(&linker->assignment, unpaired);
    find_merges(linker, points);
    if (apply_assignment(linker, window, true, owners) == count)
        return 0;

    if (assignment_reset(&linker->assignment, track_count(linker), count) < 0 ||
        add_ungated_pairs(linker, window) < 0)
        return -1;
    assignment_solve(&linker->assignment, UNPAIRED_COST);
    apply_assignment(linker, window, false, owners);
    return 0;
}

int linker_begin(struct linker *linker, const struct detection *first, size_t number)
{
    struct track track = {.number = number, .last = *first};

    return buffer_append(&linker->tracks, &track, sizeof track);
}

void linker_free(struct linker *linker)
{
    buffer_free(&linker->tracks);
    buffer_free(&linker->detection_states);
    assignment_free(&linker->assignment);
}
