/* Compares the values of two streams, record by record. Types are ignored, and so is every tag but
 * the names of several columns, which must be in one order: see step_columns_like. */
#ifndef OP_COMPARE_H
#define OP_COMPARE_H

#include "stream/source.h"

/* a and b are alike if |a - b| <= absolute + relative * |b|, or if both are NaN. */
struct tolerance {
    double relative;
    double absolute;
};

struct comparison {
    bool alike;
    char difference[1024]; /* if not: where, and by how much */

    /* Over all the finite pairs that were compared. */
    double largest;       /* |a - b| */
    double relative_norm; /* of a - b to b */
};

/* Stops after the first record that differs. Shard marks are skipped. Errors name the file. It is
 * faster without `measure`, but then the result's two distances mean nothing. */
MUST_CHECK int compare(struct source *a, struct source *b, struct tolerance tolerance, bool measure,
                       struct comparison *result);

#endif
