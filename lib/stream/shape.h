/* The lengths of a tensor's axes, in C order: the last axis varies fastest. */
#ifndef STREAM_SHAPE_H
#define STREAM_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/dtype.h"
#include "base/text.h"

enum {
    MAX_RANK = 8
};

struct shape {
    unsigned rank;
    uint64_t dims[MAX_RANK];
};

/* Fails if the size in bytes would pass SIZE_LIMIT, empty axes counting as 1. Once a shape has
 * passed, no product of its axes can overflow. */
MUST_CHECK int shape_check(const struct shape *shape, enum dtype dtype);

/* The product of the axes from `first` on: 0 gives the elements, 1 those of a row. */
uint64_t shape_product(const struct shape *shape, unsigned first);

/* Whether the ranks agree, and the axes from `first` on. */
bool shape_equal(const struct shape *a, const struct shape *b, unsigned first);

/* These fail past MAX_RANK. */
MUST_CHECK int shape_append(struct shape *shape, uint64_t length);
MUST_CHECK int shape_prepend(struct shape *shape, uint64_t length);

void shape_remove(struct shape *shape, unsigned axis);

/* Axis i of the result is axis axes[i] of `shape`. */
struct shape shape_permuted(const struct shape *shape, const unsigned *axes);

/* The index along each axis of the element at `offset`, as "[2,0,7]". */
struct phrase shape_index_phrase(const struct shape *shape, uint64_t offset);

/* Reads "4096x128", "4096,128" or "scalar". If `unknown` is not NULL one axis may be -1: it is
 * given length 1 and *unknown is its number, else MAX_RANK. Failure is a usage error. */
MUST_CHECK int shape_parse(const char *text, struct shape *shape, unsigned *unknown);

/* "[4096,128]", or "[?,128]" if the first axis is `open`. */
struct phrase shape_phrase(const struct shape *shape, bool open);

#endif
