/* Combines partial records, element by element, into the result that they stand for: see tsr(5).
 * Memory follows what is stored, so sparse grids stay sparse. */
#ifndef OP_COMBINE_H
#define OP_COMBINE_H

#include "op/matmul/covariance.h"
#include "stream/runs.h"
#include "stream/sink.h"

/* The runs have 8-byte elements, and a dense payload is a single one. */
struct merge_arrays {
    struct runs total;
    struct runs addend;
    struct runs merged;
};

/* All zero is empty. */
struct combination {
    struct record record;         /* the first */
    uint64_t terms;               /* behind each element, if the records count them */
    struct merge_arrays values;   /* of the first record: sums, extremes or means */
    struct merge_arrays seconds;  /* of the second: positions, or sums of squares about the means */
    struct covariance covariance; /* instead of those three */
};

/* Folds in the current record of a source, and the next one too if its kind takes two. */
MUST_CHECK int combination_add(struct combination *combination, struct source *source);

/* Writes the result as an ordinary record of the final type. `cut` is that of the shards. */
MUST_CHECK int combination_write(struct combination *combination, enum cut cut, struct sink *out);

void combination_free(struct combination *combination);

#endif
