/* A part of a payload, described by reference so that it is copied at most once. */
#ifndef STREAM_PIECE_H
#define STREAM_PIECE_H

#include "stream/input.h"

/* Elements that are stored; those between runs are zero. Counted in elements, as in tsr(5). */
struct run {
    uint64_t offset;
    uint64_t length;
};

enum piece_kind {
    PIECE_MEMORY, /* at `data` */
    PIECE_INPUT,  /* the next bytes of `input`, which whoever holds the piece must consume */
    PIECE_RUNS,   /* `runs`, ascending and apart, with their values end to end at `data` */
};

struct piece {
    enum piece_kind kind;
    uint64_t size;    /* in bytes when dense; always whole elements */
    const void *data; /* aligned for its elements */

    /* Of any kind of piece: if set, the next one may have to be waited for from this input. */
    struct input *input;

    const struct run *runs;
    size_t run_count;
    size_t element_size;
    uint64_t passed; /* elements that piece_split has taken: 0 in any piece that is handed on */
};

static inline struct piece piece_of_memory(const void *data, size_t size)
{
    return (struct piece){.kind = PIECE_MEMORY, .size = size, .data = data};
}

static inline struct piece piece_of_input(struct input *input, uint64_t size)
{
    return (struct piece){.kind = PIECE_INPUT, .size = size, .input = input};
}

static inline struct piece piece_of_zeros(uint64_t size, size_t element_size)
{
    return (struct piece){.kind = PIECE_RUNS, .size = size, .element_size = element_size};
}

/* Moves the first `size` bytes of `rest` to `front`, whose runs may then live in `scratch`. */
MUST_CHECK int piece_split(struct piece *rest, uint64_t size, struct buffer *scratch,
                           struct piece *front);

/* Consume a piece: dense into `data` or onto the end of a buffer, or into nothing. */
MUST_CHECK int piece_read(const struct piece *piece, void *data);
MUST_CHECK int piece_append(const struct piece *piece, struct buffer *buffer);
MUST_CHECK int piece_skip(const struct piece *piece);

/* Bytes of values in a piece of runs. */
size_t piece_values_size(const struct piece *piece);

#endif
