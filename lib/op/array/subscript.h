/* NumPy's basic indexing: the text, what it selects of a record, and the record that results. */
#ifndef OP_SUBSCRIPT_H
#define OP_SUBSCRIPT_H

#include "stream/record.h"

struct subscript {
    enum {
        SUBSCRIPT_SLICE,
        SUBSCRIPT_INDEX, /* at `start` */
        SUBSCRIPT_NEW_AXIS,
        SUBSCRIPT_ELLIPSIS,
    } kind;
    bool has_start;
    bool has_stop;
    int64_t start;
    int64_t stop;
    int64_t step;
};

struct subscripts {
    struct subscript items[2 * MAX_RANK + 1];
    unsigned count;
};

/* Failure is a usage error. */
MUST_CHECK int subscripts_parse(const char *text, struct subscripts *subscripts);

/* The indices start, start + step and so on. If there are fewer than two, the step is 1. */
struct indices {
    uint64_t start;
    int64_t step;
    uint64_t count;
};

/* Of a slice, along an axis of this length. */
struct indices subscript_span(const struct subscript *slice, uint64_t length);

/* Whether a slice can be followed from the start without knowing where the axis ends. */
bool subscript_runs_forward(const struct subscript *slice);

struct window {
    struct subscript by_axis[MAX_RANK];
    struct indices spans[MAX_RANK]; /* an open axis is taken to be as long as any can be */
    unsigned rank;                  /* of the result */
    unsigned from[MAX_RANK];        /* for each of its axes, that of the record, or MAX_RANK */
};

MUST_CHECK int window_find(struct window *window, const struct subscripts *subscripts,
                           const struct record *record);

/* Whether it takes an axis as it is, whatever its length. */
bool window_takes_all(const struct window *window, unsigned axis);

/* Makes `result` describe what a window selects, and updates its tags. */
MUST_CHECK int window_describe(const struct window *window, const struct record *record,
                               struct record *result);

#endif
