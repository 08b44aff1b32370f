#include "op/track/track_window.h"

#include <string.h>

#include "base/size.h"

/* Support is a sequential probability ratio test. Each frame adds its score, up to a limit, less a
 * penalty of twice the mean score of random points. Random points pass about once in 30,000
 * times. */
#define ENOUGH_SUPPORT 13.0
#define FRAME_PENALTY 2.0
#define MAX_SCORE 12.0

/* Of a frame's only detection, which has no other to be compared with. */
#define LONE_SCORE 5.5

/* An object in flight deviates from a straight line by at most this fraction of its step. */
#define MAX_DEVIATION 0.5

/* The fraction of such a deviation that corrects the velocity. */
#define VELOCITY_GAIN 0.6

/* A wandering object's steps are within this factor of its first. */
#define STEP_SPREAD 3.0

/* A gap allows more chance matches, so a step across one needs more support. */
#define GAP_PENALTY 3.0

enum {
    VELOCITY_STEPS = 3 /* that must agree for an object's velocity or speed to be known */
};

/* The score of a detection that is half as far away as the next. */
#define HALF_DISTANCE_SCORE(dimensions) ((dimensions)*M_LN2)

int window_push(struct track_window *window, struct timestamp when, struct buffer *positions)
{
    struct frame_points *points = &window->frames[window->count];
    struct buffer spare = points->positions;
    size_t count = positions->size / sizeof(struct vector);

    if (nearest_build(&points->tree, (const void *)positions->data, count) < 0)
        return -1;
    points->when = when;
    points->dimensions = window->dimensions;
    points->positions = *positions;
    *positions = spare;
    positions->size = 0;
    window->count++;
    return 0;
}

void window_shift(struct track_window *window)
{
    struct frame_points first = window->frames[0];

    window->count--;
    memmove(window->frames, window->frames + 1, window->count * sizeof first);
    window->frames[window->count] = first;
}

void window_free(struct track_window *window)
{
    for (size_t i = 0; i < COUNT_OF(window->frames); i++) {
        buffer_free(&window->frames[i].positions);
        nearest_free(&window->frames[i].tree);
    }
}

/* The chance is the ratio of the volumes of two balls, or of the areas of two discs. */
static double score(unsigned dimensions, double distance, double second_distance)
{
    if (distance >= second_distance)
        return 0;
    if (isinf(second_distance))
        return LONE_SCORE;
    return distance > 0 ? fmin(dimensions * log(second_distance / distance), MAX_SCORE) : MAX_SCORE;
}

/* Missing neighbours have an infinite distance. */
static void two_nearest(const struct frame_points *points, struct vector position,
                        struct neighbour found[2])
{
    found[0] = found[1] = (struct neighbour){0, INFINITY};
    frame_points_nearest(points, position, found, 2);
}

double frame_points_score(const struct frame_points *points, struct vector expected, size_t index)
{
    struct neighbour found[2];

    two_nearest(points, expected, found);
    return found[0].index == index ? score(points->dimensions, found[0].distance, found[1].distance)
                                   : 0;
}

/* An object followed through the window, from a detection of its first frame. */
struct hypothesis {
    const struct frame_points *points;
    size_t index;
    struct vector velocity;
    double sum;
    double best; /* the greatest sum so far: the object may leave before the window ends */
};

/* Finds the two detections nearest to the hypothesis's prediction, if the first is within `radius`.
 * Returns false unless the match is mutual: predicting backward from the first must lead to the
 * hypothesis's own detection. A second that is beyond `second_radius` counts as missing. */
static inline bool find_successors(const struct hypothesis *hypothesis,
                                   const struct frame_points *later, double radius,
                                   double second_radius, struct neighbour found[2])
{
    double elapsed = later->when.tick - hypothesis->points->when.tick;
    struct vector own = frame_points_detection(hypothesis->points, hypothesis->index).position;
    struct vector ahead = vector_step(own, hypothesis->velocity, elapsed);
    size_t count = nearest_find(&later->tree, &ahead, radius, found, 2);
    struct neighbour back;

    if (count == 0)
        return false;

    struct vector behind = vector_step(frame_points_detection(later, found[0].index).position,
                                       hypothesis->velocity, -elapsed);
    double own_distance = vector_distance(own, behind);
    if (nearest_find(&hypothesis->points->tree, &behind, own_distance, &back, 1) == 0 ||
        back.index != hypothesis->index)
        return false;
    if (count == 1 && nearest_find(&later->tree, &ahead, second_radius, found, 2) < 2)
        found[1] = (struct neighbour){0, INFINITY};
    return true;
}

/* By how much its sum would exceed `needed` if the frames from `later` on had the greatest score,
 * with room for rounding. Once that is negative, or no frame is left, it need not be followed. */
static double surplus(const struct hypothesis *hypothesis, const struct track_window *window,
                      const struct frame_points *later, double needed)
{
    double frames = (double)(window->frames + window->count - later);

    return frames > 0 ? hypothesis->sum + frames * (MAX_SCORE - FRAME_PENALTY) - needed + 1e-6 : -1;
}

/* In steps, the deviation beyond which a detection scores too low to leave a surplus. Entry i is
 * 2 exp((i + 1 - MAX_SCORE) / 3), rounded up, which also covers two dimensions. */
static double useful_deviation(double surplus)
{
    static const double limits[] = {0.052, 0.072, 0.1, 0.139, 0.194, 0.271, 0.378};
    size_t whole = (size_t)(int)surplus;

    return whole < COUNT_OF(limits) ? limits[whole] : MAX_DEVIATION;
}

static void extend_hypothesis(struct hypothesis *hypothesis, const struct frame_points *later,
                              size_t index, double gain)
{
    hypothesis->points = later;
    hypothesis->index = index;
    hypothesis->sum += gain;
    hypothesis->best = fmax(hypothesis->best, hypothesis->sum);
}

/* This and the next give less than the true support only if that is less than `needed`. */
static double constant_velocity_support(const struct track_window *window,
                                        const struct detection *last, size_t index, double needed)
{
    struct detection now = frame_points_detection(&window->frames[0], index);
    struct hypothesis hypothesis = {window->frames, index,
                                    vector_scaled(vector_minus(now.position, last->position),
                                                  1 / (now.when.tick - last->when.tick))};
    double speed = vector_length(hypothesis.velocity);

    for (const struct frame_points *later = window->frames + 1;; later++) {
        double spare = surplus(&hypothesis, window, later, needed);

        if (!(spare >= 0))
            return hypothesis.best;

        double elapsed = later->when.tick - now.when.tick;
        double step = speed * elapsed;
        struct neighbour found[2];

        hypothesis.sum -= FRAME_PENALTY;
        if (!find_successors(&hypothesis, later, useful_deviation(spare) * step, 2 * step, found))
            continue;

        struct vector expected = vector_step(now.position, hypothesis.velocity, elapsed);
        extend_hypothesis(
            &hypothesis, later, found[0].index,
            score(window->dimensions, found[0].distance, fmin(found[1].distance, 2 * step)));
        now = frame_points_detection(later, found[0].index);
        hypothesis.velocity = vector_step(hypothesis.velocity, vector_minus(now.position, expected),
                                          VELOCITY_GAIN / elapsed);
        speed = vector_length(hypothesis.velocity);
    }
}

/* Of the step to the nearest candidate. A much longer step leads to another object, because this
 * one is missing. Much shorter steps suggest that the first step was a jump to another object. */
static double random_walk_support(const struct track_window *window, const struct detection *last,
                                  const struct candidates *candidates, double needed)
{
    const struct neighbour *nearest = candidates->nearest;
    double first = score(window->dimensions, nearest[0].distance,
                         candidates->count > 1 ? nearest[1].distance : INFINITY);
    double step = nearest[0].distance / sqrt(window->frames[0].when.tick - last->when.tick);
    struct hypothesis hypothesis = {window->frames, nearest[0].index, .sum = first - FRAME_PENALTY};

    if (first < HALF_DISTANCE_SCORE(window->dimensions))
        return 0;
    for (const struct frame_points *later = window->frames + 1;
         surplus(&hypothesis, window, later, needed) >= 0; later++) {
        double usual = step * sqrt(later->when.tick - hypothesis.points->when.tick);
        struct neighbour found[2];

        hypothesis.sum -= FRAME_PENALTY;
        if (!find_successors(&hypothesis, later, STEP_SPREAD * usual, INFINITY, found))
            continue;
        extend_hypothesis(&hypothesis, later, found[0].index,
                          found[0].distance * STEP_SPREAD < usual
                              ? 0
                              : score(window->dimensions, found[0].distance, found[1].distance));
    }
    return hypothesis.best;
}

bool window_velocity(const struct track_window *window, size_t index, double tolerance,
                     struct vector *velocity)
{
    struct hypothesis hypothesis = {window->frames, index};
    struct detection now = frame_points_detection(window->frames, index);

    if (window->count <= VELOCITY_STEPS)
        return false;
    for (size_t i = 1; i <= VELOCITY_STEPS; i++) {
        const struct frame_points *later = &window->frames[i];
        double elapsed = later->when.tick - now.when.tick;
        double allowed = MAX_DEVIATION * vector_length(hypothesis.velocity) * elapsed + tolerance;
        struct neighbour found[2];

        if (!find_successors(&hypothesis, later, i > 1 ? allowed : INFINITY, INFINITY, found) ||
            found[1].distance < 2 * found[0].distance)
            return false;

        struct detection next = frame_points_detection(later, found[0].index);
        extend_hypothesis(&hypothesis, later, found[0].index, 0);
        hypothesis.velocity = vector_scaled(vector_minus(next.position, now.position), 1 / elapsed);
        if (i == 1)
            *velocity = hypothesis.velocity;
        now = next;
    }
    return true;
}

/* From the first detection of a frame to that of the next. */
static double speed_after(const struct frame_points *points)
{
    struct detection from = frame_points_detection(points, 0);
    struct detection to = frame_points_detection(points + 1, 0);

    return vector_distance(from.position, to.position) / (to.when.tick - from.when.tick);
}

double window_lone_speed(const struct track_window *window)
{
    const struct frame_points *frames = window->frames;

    if (window->count <= VELOCITY_STEPS)
        return NAN;
    for (size_t i = 0; i < window->count; i++) {
        if (frame_points_count(&frames[i]) > 1)
            return NAN;
    }

    double first = speed_after(frames);
    double later = fmax(speed_after(frames + 1), speed_after(frames + 2));
    return first <= STEP_SPREAD * later ? fmin(first, later) : NAN;
}

void window_candidates(const struct track_window *window, const struct detection *last,
                       struct candidates *candidates)
{
    const struct frame_points *points = &window->frames[0];

    candidates->count =
        frame_points_nearest(points, last->position, candidates->nearest, WINDOW_CANDIDATES);
    candidates->penalty = GAP_PENALTY * log1p((double)(points->when.frame - last->when.frame - 1));
}

double window_support(const struct track_window *window, const struct detection *last,
                      const struct candidates *candidates, size_t index)
{
    /* A window is short at the end of the input, or of a burst of frames. */
    double enough = ENOUGH_SUPPORT * (double)window->count / (1 + WINDOW_AHEAD);
    double needed = enough + candidates->penalty;
    double support = constant_velocity_support(window, last, index, needed);

    if (index == candidates->nearest[0].index)
        support = fmax(support, random_walk_support(window, last, candidates, needed));
    support -= candidates->penalty;
    return support >= enough ? support : 0;
}
