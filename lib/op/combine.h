/* Combines partial records, element by element, into the sum, minimum or maximum that they stand
 * for. Memory follows what is stored, so sparse grids stay sparse. */
#ifndef OP_COMBINE_H
#define OP_COMBINE_H

#include "stream/sink.h"

/* A payload of 8-byte elements as runs, counted from its start. A dense one is a single run. */
struct stored {
    struct buffer runs;
    struct buffer values;
};

/* All zero is empty. */
struct combination {
    struct record record; /* the first */
    struct stored total;
    struct stored addend;
    struct stored merged;
};

/* Folds in the current record of a source. */
MUST_CHECK int combination_add(struct combination *combination, struct source *source);

/* Writes the result as an ordinary record of the final type. */
MUST_CHECK int combination_write(struct combination *combination, struct sink *out);

void combination_free(struct combination *combination);

#endif
