/* Messages about one element of a payload. */
#ifndef OP_ELEMENT_H
#define OP_ELEMENT_H

#include "stream/piece.h"
#include "stream/shape.h"

/* "300 at [2,0]", for element `index` of `data`, which lies at `offset` of `shape`. */
struct phrase element_phrase(enum dtype dtype, const void *data, size_t index,
                             const struct shape *shape, uint64_t offset);

/* Where stored element `index` of a piece in memory lies, in elements from the piece's start. */
uint64_t element_offset(const struct piece *piece, size_t index);

/* Sets the error for an integer that f64 would round, and returns -1. */
int element_fail_rounded(struct phrase element);

/* Fails in that way if `data` holds one. It lies at `offset` of `shape`. */
MUST_CHECK int elements_require_f64(enum dtype dtype, const void *data, size_t count,
                                    const struct shape *shape, uint64_t offset);

#endif
