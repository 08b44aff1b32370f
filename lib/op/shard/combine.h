/* Combines partial records, element by element, into the sum, minimum or maximum that they stand
 * for. Memory follows what is stored, so sparse grids stay sparse. */
#ifndef OP_COMBINE_H
#define OP_COMBINE_H

#include "stream/runs.h"
#include "stream/sink.h"

/* All zero is empty. The runs have 8-byte elements, and a dense payload is a single one. */
struct combination {
    struct record record; /* the first */
    struct runs total;
    struct runs addend;
    struct runs merged;
};

/* Folds in the current record of a source. */
MUST_CHECK int combination_add(struct combination *combination, struct source *source);

/* Writes the result as an ordinary record of the final type. */
MUST_CHECK int combination_write(struct combination *combination, struct sink *out);

void combination_free(struct combination *combination);

#endif
