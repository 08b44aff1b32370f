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

size_t frame_points_nearest(const struct frame_points *points, struct vector position,
                            struct neighbour *found, size_t most)
{
    return nearest_find((const void *)points->landmarks.data, frame_points_count(points), position,
                        found, most);
}

int window_push(struct track_window *window, struct timestamp when, struct buffer *positions)
{
    struct frame_points *points = &window->frames[window->count];
    struct buffer spare = points->positions;
    size_t count = positions->size / sizeof(struct vector);

    if (buffer_prepare(&points->landmarks, count, sizeof(struct landmark)) < 0)
        return -1;
    points->when = when;
    points->dimensions = window->dimensions;
    points->positions = *positions;
    *positions = spare;
    positions->size = 0;

    struct landmark *landmarks = (void *)points->landmarks.data;
    for (size_t i = 0; i < count; i++)
        landmarks[i] = (struct landmark){frame_points_detection(points, i).position, i};
    nearest_arrange(landmarks, count);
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
        buffer_free(&window->frames[i].landmarks);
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

/* Finds the two detections nearest to the hypothesis's prediction. Returns false unless the match
 * is mutual: predicting backward from the first must lead to the hypothesis's own detection. */
static bool find_successors(const struct hypothesis *hypothesis, const struct frame_points *later,
                            struct neighbour found[2])
{
    double elapsed = later->when.tick - hypothesis->points->when.tick;
    struct vector from = frame_points_detection(hypothesis->points, hypothesis->index).position;
    struct neighbour back;

    two_nearest(later, vector_step(from, hypothesis->velocity, elapsed), found);
    from = vector_step(frame_points_detection(later, found[0].index).position, hypothesis->velocity,
                       -elapsed);
    return frame_points_nearest(hypothesis->points, from, &back, 1) == 1 &&
           back.index == hypothesis->index;
}

static void extend_hypothesis(struct hypothesis *hypothesis, const struct frame_points *later,
                              size_t index, double gain)
{
    hypothesis->points = later;
    hypothesis->index = index;
    hypothesis->sum += gain;
    hypothesis->best = fmax(hypothesis->best, hypothesis->sum);
}

static double constant_velocity_support(const struct track_window *window,
                                        const struct detection *last, size_t index)
{
    struct detection now = frame_points_detection(&window->frames[0], index);
    struct hypothesis hypothesis = {window->frames, index,
                                    vector_scaled(vector_minus(now.position, last->position),
                                                  1 / (now.when.tick - last->when.tick))};

    for (const struct frame_points *later = window->frames + 1;
         later < window->frames + window->count; later++) {
        double elapsed = later->when.tick - now.when.tick;
        double step = vector_length(hypothesis.velocity) * elapsed;
        struct vector expected = vector_step(now.position, hypothesis.velocity, elapsed);
        struct neighbour found[2];

        hypothesis.sum -= FRAME_PENALTY;
        if (!find_successors(&hypothesis, later, found) || found[0].distance > MAX_DEVIATION * step)
            continue;
        extend_hypothesis(
            &hypothesis, later, found[0].index,
            score(window->dimensions, found[0].distance, fmin(found[1].distance, 2 * step)));
        now = frame_points_detection(later, found[0].index);
        hypothesis.velocity = vector_step(hypothesis.velocity, vector_minus(now.position, expected),
                                          VELOCITY_GAIN / elapsed);
    }
    return hypothesis.best;
}

/* A much longer step leads to another object, because this one is missing. Much shorter steps
 * suggest that the first step was a jump to another object. */
static double random_walk_support(const struct track_window *window, const struct detection *last,
                                  size_t index)
{
    struct detection now = frame_points_detection(&window->frames[0], index);
    double first = frame_points_score(&window->frames[0], last->position, index);
    double step =
        vector_distance(now.position, last->position) / sqrt(now.when.tick - last->when.tick);
    struct hypothesis hypothesis = {window->frames, index, .sum = first - FRAME_PENALTY};

    for (const struct frame_points *later = window->frames + 1;
         first >= HALF_DISTANCE_SCORE(window->dimensions) && later < window->frames + window->count;
         later++) {
        double usual = step * sqrt(later->when.tick - hypothesis.points->when.tick);
        struct neighbour found[2];

        hypothesis.sum -= FRAME_PENALTY;
        if (!find_successors(&hypothesis, later, found) || found[0].distance > STEP_SPREAD * usual)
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

        if (!find_successors(&hypothesis, later, found) ||
            found[1].distance < 2 * found[0].distance || (i > 1 && found[0].distance > allowed))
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

double window_support(const struct track_window *window, const struct detection *last, size_t index)
{
    double missed = (double)(window->frames[0].when.frame - last->when.frame - 1);
    double support = fmax(constant_velocity_support(window, last, index),
                          random_walk_support(window, last, index)) -
                     GAP_PENALTY * log1p(missed);

    /* A window is short at the end of the input, or of a burst of frames. */
    return support >= ENOUGH_SUPPORT * (double)window->count / (1 + WINDOW_AHEAD) ? support : 0;
}
