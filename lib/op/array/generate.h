/* Generates constant, identity and random tensors. Each element depends only on the seed and its
 * index. */
#ifndef OP_GENERATE_H
#define OP_GENERATE_H

#include "base/pool.h"
#include "stream/sink.h"

enum pattern {
    GENERATE_ZEROS,
    GENERATE_ONES,
    GENERATE_EYE,
    GENERATE_UNIFORM,
    GENERATE_NORMAL
};

struct generation {
    enum pattern pattern;
    enum dtype dtype;
    struct shape shape; /* for GENERATE_EYE, of rank 2 or more */
    uint64_t seed;
    uint64_t records;
};

MUST_CHECK int generate(const struct generation *generation, struct pool *pool, struct sink *out);

#endif
