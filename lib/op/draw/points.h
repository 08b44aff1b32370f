/* A table of positions or tracks in memory, and what it says about any moment. */
#ifndef OP_POINTS_H
#define OP_POINTS_H

#include "op/track/point_table.h"

/* What rows are matched with frames by. */
enum points_clock {
    POINTS_BY_FRAME,
    POINTS_BY_TIME,
    POINTS_CLOCKS,
};

/* All zero is empty. */
struct points {
    struct point_table table;
    struct buffer rows; /* struct point_row: those of a track are consecutive, and in order */
    uint64_t hash;

    /* For each clock that all rows have: pointers to them in its order, and a frame's length. */
    struct buffer sorted[POINTS_CLOCKS];
    double periods[POINTS_CLOCKS];
};

/* One object at one moment. */
struct trace {
    const struct point_row *trail; /* its earlier rows, the oldest first */
    size_t trail_count;
    const struct point_row *row; /* the nearest to the moment */
    struct vector position;
    bool is_present;        /* otherwise `position` is where it was last seen */
    struct vector velocity; /* a second, if it is interpolated by time; else 0 */
};

struct points_query {
    double frame;
    double time;    /* or NaN */
    double period;  /* the seconds between the frames of the footage, or NaN */
    size_t camera;  /* of the table, or 0 if it has none */
    uint64_t trail; /* in frames of the table */
};

/* Errors name the file. Free the points even after a failure. */
MUST_CHECK int points_load(struct points *points, const char *operand,
                           const struct read_options *options);
void points_free(struct points *points);

/* Whether the rows are pixels, and say which camera they are from. */
bool points_name_cameras(const struct points *points);

/* Replaces `traces` with a struct trace for each object that is present or has a trail. It goes by
 * time if both the table and the query have times. A track's position is interpolated between
 * consecutive frames; any other row belongs to the frame that is nearest to it. */
MUST_CHECK int points_find(const struct points *points, const struct points_query *query,
                           struct buffer *traces);

#endif
