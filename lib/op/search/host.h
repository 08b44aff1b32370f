/* What the processor does both for `cpu` and for a GPU: it rounds queries and rows to bytes for the
 * first pass, and scores the pairs that pass selects. */
#ifndef OP_SEARCH_HOST_H
#define OP_SEARCH_HOST_H

#include "base/buffer.h"
#include "op/search/operation.h"

/* The queries as the first pass takes them. All zero is empty. */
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

/* Works on the rows of one job at a time. All zero is ready for scorer_begin. */
struct scorer {
    const struct search_problem *problem;
    const struct search_kernels *kernels;
    const struct search_job *job;

    struct score_vector row;
    size_t loaded; /* the index of that row in the job, or SIZE_MAX */
    float *centered;
    struct buffer memory; /* of `row` and `centered` */
};

/* Empties the job's result. */
MUST_CHECK int scorer_begin(struct scorer *scorer, const struct search_problem *problem,
                            const struct search_kernels *kernels, const struct search_job *job);

/* Call one of these once for each row: they count those that are undefined. The first scores it
 * against all queries. The second rounds it for the first pass. */
void scorer_score_all(struct scorer *scorer, size_t row);
void scorer_round(struct scorer *scorer, const struct bound_model *model, size_t row,
                  uint8_t *bytes, struct search_bound *bound);

/* Scores a row against query first + i for each bit i of the mask. */
void scorer_score_selected(struct scorer *scorer, size_t row, size_t first, uint64_t mask);

void scorer_free(struct scorer *scorer);

#endif
