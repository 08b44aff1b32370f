/* Queries, or a sample of rows, as vectors that can be scored. */
#ifndef OP_SEARCH_VECTOR_SET_H
#define OP_SEARCH_VECTOR_SET_H

#include "base/buffer.h"
#include "op/search/operation.h"

/* Set the first three members, and leave the rest zero. */
struct vector_set {
    const struct search_kernels *kernels;
    enum metric metric;
    size_t width;

    struct score_vector *vectors;
    size_t count;
    size_t capacity;
    struct buffer values;
};

/* Empties the set, and makes room for so many vectors. */
MUST_CHECK int vector_set_reset(struct vector_set *set, size_t capacity);

/* There must be room. */
void vector_set_add(struct vector_set *set, struct search_rows rows);

/* Replaces the contents by a sample for the first pass, spread evenly over the rows. */
MUST_CHECK int vector_set_sample(struct vector_set *set, struct search_rows rows);

void vector_set_free(struct vector_set *set);

/* Converts one row to `vector->values`, whose zeros are there already. */
void vector_load(const struct search_kernels *kernels, enum metric metric, size_t width,
                 struct search_rows row, struct score_vector *vector);

#endif
