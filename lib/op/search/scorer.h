/* What the processor does with the rows of a job, both for `cpu` and for a GPU: it rounds them to
 * bytes for the first pass, and scores the pairs which that selects. */
#ifndef OP_SEARCH_SCORER_H
#define OP_SEARCH_SCORER_H

#include "base/buffer.h"
#include "op/search/operation.h"

enum {
    SCORER_KNOWN_BITS = 10
};

/* Rows are given by their index in the job. All zero is ready for scorer_begin. */
struct scorer {
    const struct search_problem *problem;
    const struct search_kernels *kernels;
    const struct search_job *job;

    struct buffer memory; /* of the next four */
    struct score_vector vectors[TILE_ROWS];
    float *centered;

    /* Copies of a row tie with it, so no bound excludes them. But they need not be scored again. */
    struct known_score *known_scores; /* for each query, the last that was computed */
    uint32_t *originals;              /* for each row, an earlier one that is equal, or itself */
    struct known_row {
        uint32_t hash;
        uint32_t end; /* 1 + an original, or 0 */
    } known_rows[1 << SCORER_KNOWN_BITS];
};

/* Pairs: row rows[r] with query first_query + i, for each bit i of masks[r]. */
struct selected_pairs {
    size_t first_query;
    size_t rows[TILE_ROWS];
    uint64_t masks[TILE_ROWS];
};

/* Empties the job's result. */
MUST_CHECK int scorer_begin(struct scorer *scorer, const struct search_problem *problem,
                            const struct search_kernels *kernels, const struct search_job *job);

/* Call one of these once for each row, in order: they count those that are undefined. The first
 * scores it against all queries. The second rounds it for the first pass. */
void scorer_score_all(struct scorer *scorer, size_t row);
void scorer_round(struct scorer *scorer, const struct bound_model *model, size_t row,
                  uint8_t *bytes, struct search_bound *bound);

/* For rows that have been rounded. */
void scorer_score_selected(struct scorer *scorer, const struct selected_pairs *pairs);

void scorer_free(struct scorer *scorer);

#endif
