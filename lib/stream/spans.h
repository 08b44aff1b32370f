/* The elements of a tensor that are above 0 and finite, as f32, row by row along its last axis. */
#ifndef STREAM_SPANS_H
#define STREAM_SPANS_H

#include <stdint.h>

#include "base/buffer.h"

enum {
    SPANS_NEAR = 2 /* pixels this far apart, along each axis, are of one blob */
};

/* A maximal run of such elements in one row. */
struct row_span {
    uint64_t row;
    uint64_t begin;
    uint64_t end;
    size_t first; /* the index of its first value */
};

/* All zero is ready for spans_reset. */
struct spans {
    uint64_t row_length;
    struct buffer table; /* ascending */
    struct buffer values;
};

static inline size_t spans_count(const struct spans *spans)
{
    return spans->table.size / sizeof(struct row_span);
}

static inline const struct row_span *spans_table(const struct spans *spans)
{
    return (const void *)spans->table.data;
}

static inline size_t spans_value_count(const struct spans *spans)
{
    return spans->values.size / sizeof(float);
}

static inline const float *spans_values(const struct spans *spans)
{
    return (const void *)spans->values.data;
}

/* Empties them, and keeps the memory. */
void spans_reset(struct spans *spans, uint64_t row_length);

/* Takes elements from `offset` on, which lie after all that have been given. */
MUST_CHECK int spans_add(struct spans *spans, uint64_t offset, const float *values, size_t count);

/* The first span that holds the position or lies after it. The search spreads out from span
 * `near`. */
size_t spans_seek(const struct spans *spans, uint64_t row, uint64_t column, size_t near);

/* The span that holds one of the values, by its index. */
const struct row_span *spans_of_value(const struct spans *spans, size_t value);

/* Gives each span of an image the number of its blob, and returns how many there are. */
size_t spans_label(const struct spans *image, size_t *labels);

void spans_free(struct spans *spans);

#endif
