/* The arithmetic in which the steps of tmap lose no digit of an integer. */
#ifndef OP_MAP_PRECISION_H
#define OP_MAP_PRECISION_H

#include "op/array/chain.h"

struct map_precision {
    enum dtype dtype; /* f32 or f64: of the work */

    /* Whether values are first split as kernels/array/map_exact.h says, and for how many steps. */
    bool splits;
    size_t split_steps;
};

/* For records of type `from`. It may read all the operands. `to` is what the result will be
 * converted to, or DTYPE_NONE. */
struct map_precision map_precision_for(const struct chain *chain, enum dtype from, enum dtype to);

/* The largest magnitude in an operand, or for integers a bound on it. It is infinite
 * unless all are whole numbers of at most 2^64. */
double map_step_whole_magnitude(const struct map_step *step);

#endif
