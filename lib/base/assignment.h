/* The linear assignment problem on a sparse graph, in which a row may also stay unpaired. */
#ifndef BASE_ASSIGNMENT_H
#define BASE_ASSIGNMENT_H

#include <stdint.h>

#include "base/buffer.h"

struct pairing {
    size_t row;
    size_t column;
    double cost; /* finite */
};

/* All zero is ready for use. It keeps its memory from one problem to the next. */
struct assignment {
    struct buffer pairings; /* those that are allowed, in order of row */
    struct buffer rows;
    struct buffer columns;
    struct buffer reached;
};

/* Starts a problem in which no pairing is allowed yet. */
MUST_CHECK int assignment_reset(struct assignment *assignment, size_t rows, size_t columns);

/* Rows must come in order. */
MUST_CHECK int assignment_allow(struct assignment *assignment, struct pairing pairing);

/* Finds the pairings of least total cost, where each row that is left without one costs
 * `unpaired`, which is finite. A column that is left costs nothing. */
void assignment_solve(struct assignment *assignment, double unpaired);

/* A row's part in the solution, or NULL. */
const struct pairing *assignment_of(const struct assignment *assignment, size_t row);

void assignment_free(struct assignment *assignment);

#endif
