/* A matrix of any type times a vector, in f64, for the check of a product. The same pass multiplies
 * the squares of its elements by a second vector. The order of the sums depends on the ISA. */
#ifndef KERNELS_MATMUL_PROJECT_H
#define KERNELS_MATMUL_PROJECT_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"

/* Rows as they are stored. */
struct stored_rows {
    const void *data;
    enum dtype dtype;
    size_t stride; /* in elements */
    size_t count;
    size_t length;
};

struct projection {
    double *values;
    double *squares;
    uint64_t *words; /* the product of integers again, modulo 2^64; NULL if that is not wanted */
};

static inline struct projection projection_from(struct projection whole, size_t first)
{
    return (struct projection){whole.values + first, whole.squares + first,
                               whole.words ? whole.words + first : NULL};
}

/* Adds M times `by` to `into`. M is `rows`, or their transpose. */
void project(enum isa isa, struct stored_rows rows, bool transposed, struct projection by,
             struct projection into);

/* For project.c: does a leading part of every row, without `words`, and returns its length. */
size_t project_avx2(struct stored_rows rows, bool transposed, struct projection by,
                    struct projection into);

#endif
