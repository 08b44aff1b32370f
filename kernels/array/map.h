/* Element-wise steps on f32 or f64, in place. Every ISA gives the same bits. */
#ifndef KERNELS_ARRAY_MAP_H
#define KERNELS_ARRAY_MAP_H

#include "base/cpu.h"
#include "base/dtype.h"

enum map_op {
    /* These have an operand. min and max propagate NaN; gt and lt give 1 or 0. */
    MAP_ADD,
    MAP_SUB,
    MAP_MUL,
    MAP_DIV,
    MAP_MIN,
    MAP_MAX,
    MAP_GT,
    MAP_LT,

    /* In f32, exp and log are within 2 units in the last place. */
    MAP_ABS,
    MAP_SQRT,
    MAP_EXP,
    MAP_LOG,

    MAP_NORMALIZE,
};

struct map_loops {
    /* `operands` has `count` elements, or one for all if it is `uniform`. */
    void (*apply)(enum map_op op, void *values, size_t count, const void *operands, bool uniform);

    /* Divides each row by its L2 norm. One that is all zero stays so. */
    void (*normalize)(void *values, size_t length, size_t rows);
};

const struct map_loops *map_loops_for(enum isa isa, enum dtype dtype);

/* For map.c: those for f32, then f64. */
extern const struct map_loops map_loops_avx2[2];
extern const struct map_loops map_loops_avx512[2];

#endif
