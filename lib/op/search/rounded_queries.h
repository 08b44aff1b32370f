/* The queries as the first pass takes them. */
#ifndef OP_SEARCH_ROUNDED_QUERIES_H
#define OP_SEARCH_ROUNDED_QUERIES_H

#include "op/search/operation.h"

/* All zero is empty. */
struct rounded_queries {
    struct bound_model model;
    int8_t *bytes; /* model.length for each */
    struct search_bound *bounds;
    double *bases;
};

/* Free them even after a failure. */
MUST_CHECK int rounded_queries_init(struct rounded_queries *queries,
                                    const struct search_problem *problem,
                                    const struct search_kernels *kernels,
                                    struct byte_format format);
void rounded_queries_free(struct rounded_queries *queries);

#endif
