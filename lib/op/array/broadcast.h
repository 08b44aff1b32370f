/* An array in memory, broadcast to a larger shape by NumPy's rule. */
#ifndef OP_BROADCAST_H
#define OP_BROADCAST_H

#include "stream/shape.h"

/* Axes are listed fastest first, and adjacent ones are merged where possible. The first stride is 0
 * or 1. */
struct broadcast {
    unsigned rank;
    uint64_t dims[MAX_RANK];
    uint64_t strides[MAX_RANK];
};

/* Widens `joint` so that `shape` broadcasts to it, or returns false. */
bool broadcast_join(struct shape *joint, const struct shape *shape);

/* The rows of `to` must not be empty. Where the array lacks its first axis, that may be open. */
struct broadcast broadcast_plan(const struct shape *from, const struct shape *to);

/* Copies out `count` elements of 4 or 8 bytes, from `offset` on in the larger shape. */
void broadcast_fill(const struct broadcast *plan, const void *array, size_t element_size,
                    uint64_t offset, size_t count, void *out);

#endif
