/* The frame whose detections are being linked, and a few that follow it. */
#ifndef OP_TRACK_WINDOW_H
#define OP_TRACK_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/nearest.h"

enum {
    WINDOW_AHEAD = 6,
    WINDOW_CANDIDATES = 8 /* the nearest detections that a track considers */
};

struct timestamp {
    int64_t frame;
    double time; /* in seconds, or NaN */
    double tick; /* the same in units of about a frame, and always rising */
};

struct detection {
    struct timestamp when;
    struct vector position;
};

/* The detections of one frame, of which there is at least one. */
struct frame_points {
    struct timestamp when;
    unsigned dimensions;
    struct buffer positions; /* struct vector, as they came */
    struct nearest_tree tree;
};

/* Set the first, and leave the rest zero. */
struct track_window {
    unsigned dimensions; /* 3, or 2 if every z is 0 */
    struct frame_points frames[1 + WINDOW_AHEAD];
    size_t count;
};

static inline size_t frame_points_count(const struct frame_points *points)
{
    return points->positions.size / sizeof(struct vector);
}

static inline struct detection frame_points_detection(const struct frame_points *points,
                                                      size_t index)
{
    const struct vector *positions = (const void *)points->positions.data;

    return (struct detection){points->when, positions[index]};
}

/* As nearest_find, at any distance. */
static inline size_t frame_points_nearest(const struct frame_points *points, struct vector position,
                                          struct neighbour *found, size_t most)
{
    return nearest_find(&points->tree, &position, INFINITY, found, most);
}

/* Adds a frame to a window that has room. It takes the positions, and leaves `positions` empty. */
MUST_CHECK int window_push(struct track_window *window, struct timestamp when,
                           struct buffer *positions);

/* Drops the first frame. */
void window_shift(struct track_window *window);
void window_free(struct track_window *window);

/* The negative log of the probability that a random detection lies as near to `expected` as this
 * one, given the distance of the next nearest. Scores add up over frames. Among random points the
 * nearest has 1 on average. */
double frame_points_score(const struct frame_points *points, struct vector expected, size_t index);

/* The detections of the first frame that are nearest to an earlier one. */
struct candidates {
    size_t count;
    struct neighbour nearest[WINDOW_CANDIDATES];
    double penalty; /* for the frames between */
};

void window_candidates(const struct track_window *window, const struct detection *last,
                       struct candidates *candidates);

/* The total score with which the window confirms that one object moved from `last` to detection
 * `index`, one of its candidates: because it continues at that velocity, or in steps of that size
 * with nothing else near. 0 if it is not confirmed. */
double window_support(const struct track_window *window, const struct detection *last,
                      const struct candidates *candidates, size_t index);

/* The velocity with which a detection of the first frame moves on. False unless each of the next
 * frames has a clear successor, off the line by at most half a step plus `tolerance`. */
bool window_velocity(const struct track_window *window, size_t index, double tolerance,
                     struct vector *velocity);

/* The speed, in a tick, of an object that is alone in the window. NaN if a frame has another
 * detection, or if the first one is far from those that follow it. */
double window_lone_speed(const struct track_window *window);

#endif
