/* Element-wise steps on f32 or f64. Every ISA gives the same bits. */
#ifndef KERNELS_ARRAY_MAP_H
#define KERNELS_ARRAY_MAP_H

#include "base/cpu.h"
#include "base/dtype.h"

/* tmap(1) says what each gives, and how accurately. */
enum map_op {
    /* These have an operand. */
    MAP_ADD,
    MAP_SUB,
    MAP_MUL,
    MAP_DIV,
    MAP_POW,
    MAP_MIN,
    MAP_MAX,
    MAP_GT,
    MAP_LT,
    MAP_GE,
    MAP_LE,
    MAP_EQ,
    MAP_NE,

    MAP_ABS,
    MAP_NEG,
    MAP_ROUND,
    MAP_FLOOR,
    MAP_CEIL,
    MAP_SQRT,
    MAP_EXP,
    MAP_LOG,
    MAP_RELU,
    MAP_SIGMOID,
    MAP_TANH,
    MAP_GELU,

    /* These work on whole rows. */
    MAP_NORMALIZE,
    MAP_SOFTMAX,

    MAP_WHERE, /* has two operands */
};

static inline bool map_takes_rows(enum map_op op)
{
    return op == MAP_NORMALIZE || op == MAP_SOFTMAX;
}

struct map_loops {
    /* `out` is `in`, or does not overlap it. `operands` has `count` elements, or one for all if it
     * is `uniform`. */
    void (*apply)(enum map_op op, void *out, const void *in, size_t count, const void *operands,
                  bool uniform);

    /* This and the next work in place. */
    void (*apply_to_rows)(enum map_op op, void *values, size_t length, size_t rows);

    /* Replaces each value by the element of `if_zero` if it is 0, and else by that of `if_not`. */
    void (*where)(void *values, size_t count, const void *if_not, const void *if_zero);
};

const struct map_loops *map_loops_for(enum isa isa, enum dtype dtype);

/* For map.c: those for f32, then f64. */
extern const struct map_loops map_loops_avx2[2];
extern const struct map_loops map_loops_avx512[2];

#endif
