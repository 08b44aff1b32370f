/* Folding many elements into one. A result depends on the order of its terms alone: not on the ISA,
 * nor on how they are divided among calls to fold_down. */
#ifndef KERNELS_ARRAY_FOLD_H
#define KERNELS_ARRAY_FOLD_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"

/* A minimum or maximum propagates NaN, and -0 counts as 0. The deviation is that of the
 * population. FOLD_ARGMIN and FOLD_ARGMAX give the position of the first NaN, or else of the first
 * term that is the extreme. */
enum fold_op {
    FOLD_SUM,
    FOLD_MEAN,
    FOLD_MIN,
    FOLD_MAX,
    FOLD_STD,
    FOLD_ARGMIN,
    FOLD_ARGMAX,
};

static inline bool fold_finds_position(enum fold_op op)
{
    return op == FOLD_ARGMIN || op == FOLD_ARGMAX;
}

struct fold_kernel {
    enum isa isa;
    enum fold_op op;
    enum dtype from;
    enum dtype state;
};

/* The arrays that some folds keep beside their values, each of 8-byte elements. Terms of over 24
 * bits would use up the digits of f64, so their mean is a compensated sum, and their deviation is
 * that of the differences from the first term. */
enum {
    FOLD_SQUARES = 0,   /* FOLD_STD: sums of squared deviations */
    FOLD_ERRORS = 0,    /* FOLD_MEAN of such terms: what rounding has taken from the sums */
    FOLD_POSITIONS = 0, /* FOLD_ARGMIN and FOLD_ARGMAX, in i64 */
    FOLD_ORIGINS = 1,   /* FOLD_STD of such terms: the first of them */
    FOLD_MAX_EXTRAS = 2
};

unsigned fold_extra_count(const struct fold_kernel *kernel);

/* Folds in progress, side by side. */
struct fold_state {
    void *values;                  /* sums, extremes, or for FOLD_STD means */
    void *extras[FOLD_MAX_EXTRAS]; /* the first fold_extra_count, and then NULL */
    uint64_t seen;                 /* terms in each so far; if 0, the memory need not be set */
};

/* The folds from `index` on. */
struct fold_state fold_state_from(const struct fold_kernel *kernel, struct fold_state state,
                                  size_t index);

/* The narrowest type of state that holds so many terms. A wider one for the same op does too. */
enum dtype fold_state_type(enum fold_op op, enum dtype from, uint64_t terms);

/* Sums have 64 bits, extremes the type of their terms, and positions are i64. The rest are f32 for
 * floats of up to 32 bits, and otherwise f64. */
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

/* The last two let the folds of several runs of terms be combined: see "Partial results" in tsr(5).
 */
enum fold_output {
    FOLD_RESULTS,
    FOLD_FIRST_PARTIAL,  /* sums, extremes, or for FOLD_STD means */
    FOLD_SECOND_PARTIAL, /* FOLD_SQUARES or FOLD_POSITIONS */
};

/* Gives that for `count` states, which have seen something unless they are sums. */
void fold_finish(const struct fold_kernel *kernel, struct fold_state state, size_t count,
                 enum fold_output output, enum dtype to, void *out);

/* For fold.c: the loops of one ISA, for terms that need no conversion. `across` adds at most STEP
 * terms to each of its states. */
struct fold_loops {
    enum fold_op op;
    enum dtype from;
    enum dtype state;
    bool (*down)(struct fold_state state, const void *in, size_t width, size_t rows, size_t stride);
    bool (*across)(struct fold_state state, const void *in, size_t length, size_t rows);
};

extern const struct fold_loops fold_loops_avx2[];

#endif
