/* Permutes the axes of a tensor that may be larger than memory, in linear time. */
#ifndef FORMAT_REORDER_H
#define FORMAT_REORDER_H

#include "stream/stored_payload.h"

/* All zero is ready. Fill `stored`, call reorder_start, then take the pieces. */
struct reorder {
    struct stored_payload stored;

    size_t element_size;
    struct shape from;
    struct shape to;
    unsigned axes[MAX_RANK];
    uint64_t tile[MAX_RANK];   /* its lengths, along the result's axes */
    uint64_t corner[MAX_RANK]; /* of the next tile */
    bool in_order;             /* tiles follow one another in the result */
    bool done;
    struct buffer gathered;
    struct buffer permuted;
    struct input *result; /* the whole of it, if tiles are not in order */
};

/* Axis i of the result is axis axes[i] of `shape`. */
void reorder_start(struct reorder *reorder, enum dtype dtype, const struct shape *shape,
                   const unsigned *axes);

/* Gives the result in order, as source_ops.piece does. */
MUST_CHECK int reorder_piece(struct reorder *reorder, struct piece *piece);

void reorder_free(struct reorder *reorder);

#endif
