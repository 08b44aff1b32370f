/* A sparse part of a payload, built up in memory. */
#ifndef STREAM_RUNS_H
#define STREAM_RUNS_H

#include "stream/piece.h"

/* All zero is empty. */
struct runs {
    struct buffer table;  /* of struct run, ascending */
    struct buffer values; /* end to end */
};

static inline size_t runs_count(const struct runs *runs)
{
    return runs->table.size / sizeof(struct run);
}

static inline const struct run *runs_table(const struct runs *runs)
{
    return (const void *)runs->table.data;
}

/* Adds a run after all others, or lengthens the last if they touch. The caller adds its values. */
MUST_CHECK int runs_extend(struct runs *runs, uint64_t offset, uint64_t length);

/* The same, with the values. */
MUST_CHECK int runs_append(struct runs *runs, uint64_t offset, uint64_t length, const void *values,
                           size_t element_size);

/* Adds all of `later`, which lies after all others. */
MUST_CHECK int runs_join(struct runs *runs, const struct runs *later);

/* Replaces them by those of `size` dense bytes. Only all-zero bits count as zero, so -0.0 survives.
 */
MUST_CHECK int runs_from_dense(struct runs *runs, const void *data, size_t size,
                               size_t element_size);

/* Moves all of them this many elements further on. */
void runs_shift(struct runs *runs, uint64_t distance);

/* As a piece that stands for `extent` elements. Valid until the runs change. */
struct piece runs_piece(const struct runs *runs, uint64_t extent, size_t element_size);

/* Keeps the memory. */
void runs_clear(struct runs *runs);
void runs_free(struct runs *runs);

#endif
