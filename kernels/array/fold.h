/* Folding many elements into one. A result depends on the order of its terms alone: not on the ISA,
 * nor on how they are divided among calls to fold_down. */
#ifndef KERNELS_ARRAY_FOLD_H
#define KERNELS_ARRAY_FOLD_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"

/* A minimum or maximum propagates NaN, and -0 counts as 0. The deviation is that of the
 * population. */
enum fold_op {
    FOLD_SUM,
    FOLD_MEAN,
    FOLD_MIN,
    FOLD_MAX,
    FOLD_STD,
};

struct fold_kernel {
    enum isa isa;
    enum fold_op op;
    enum dtype from;
    enum dtype state;
};

/* Folds in progress, side by side. */
struct fold_state {
    void *values;    /* sums, extremes, or for FOLD_STD means */
    double *squares; /* for FOLD_STD alone: sums of squared deviations */
    uint64_t seen;   /* terms in each so far; if 0, the memory need not be set */
};

/* The narrowest type of state that holds so many terms. A wider one for the same op does too. */
enum dtype fold_state_type(enum fold_op op, enum dtype from, uint64_t terms);

/* Sums have 64 bits and extremes the type of their terms. The rest are f32 for floats of up to 32
 * bits, and otherwise f64. */
enum dtype fold_result_type(enum fold_op op, enum dtype from);

/* Whether a term of 0 leaves every state as it is. */
bool fold_ignores_zeros(enum fold_op op, enum dtype from);

/* Both return false if a sum of integers overflows. The first folds each of `width` columns down
 * `rows` rows, which start `stride` elements apart. The second folds each of `rows` rows, end to
 * end, across its `length` elements, into a state that has seen nothing. */
bool fold_down(const struct fold_kernel *kernel, struct fold_state state, const void *in,
               size_t width, size_t rows, size_t stride);
bool fold_across(const struct fold_kernel *kernel, struct fold_state state, const void *in,
                 size_t length, size_t rows);

/* The results of `count` states, which have seen something unless they are sums. */
void fold_finish(const struct fold_kernel *kernel, struct fold_state state, size_t count,
                 enum dtype to, void *out);

/* For fold.c: the loops of one ISA, for terms that need no conversion. `across` adds to its state.
 */
struct fold_loops {
    enum fold_op op;
    enum dtype from;
    enum dtype state;
    bool (*down)(struct fold_state state, const void *in, size_t width, size_t rows, size_t stride);
    bool (*across)(struct fold_state state, const void *in, size_t length, size_t rows);
};

extern const struct fold_loops fold_loops_avx2[];

#endif
