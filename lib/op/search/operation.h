/* The operation beneath tsearch: of all pairs of a query and a row, it lists those that beat the
 * query's cutoff. Every backend gives the same matches with the same scores, in any order. */
#ifndef OP_SEARCH_OPERATION_H
#define OP_SEARCH_OPERATION_H

#include "base/size.h"
#include "device/operation.h"
#include "kernels/search/bound.h"
#include "op/bench/case.h"
#include "op/search/match.h"

#define SEARCH_NO_ROW UINT64_MAX

/* A plan borrows the vectors. */
struct search_problem {
    enum metric metric;
    size_t width; /* not 0 */
    const struct score_vector *queries;
    size_t query_count; /* not 0 */

    /* In a join of the corpus with itself, the row that is query 0; else SEARCH_NO_ROW. */
    uint64_t own_row;

    /* These affect only the speed, and the choice of a device. */
    struct bound_sample sample; /* of the rows */
    uint64_t rows;
};

/* Consecutive rows of the corpus. */
struct search_rows {
    const void *data;
    enum dtype dtype;
    size_t count;
    uint64_t first; /* the number of the first */
};

/* Rows or queries that are never a match: see score_is_undefined. All zero is none. */
struct undefined_rows {
    uint64_t count;
    uint64_t first;
};

struct search_result {
    size_t count;    /* of matches */
    bool overflowed; /* there are more than fit, and the job has been abandoned */
    struct undefined_rows undefined;
};

struct search_job {
    struct search_rows rows;     /* at least one */
    const struct match *cutoffs; /* for each query: a match must precede it */
    struct match *matches;
    size_t capacity;
    struct search_result *result;
};

extern const struct operation search_operation;

/* Its parts. */
extern const struct implementation search_ref;
extern const struct implementation search_cpu;
extern const struct implementation search_gpu;
extern const struct bench_case search_benchmarks[];

/* Of a vector with its zeros. */
static inline size_t search_length(size_t width)
{
    return size_round_up(width, SCORE_LANES);
}

/* On the processor. Rounding a row to bytes takes as long as scoring it against a few queries. */
static inline bool search_has_first_pass(const struct search_problem *problem)
{
    return problem->query_count >= 8 && problem->width <= BOUND_LONGEST;
}

static inline struct search_rows search_rows_part(struct search_rows rows, size_t width,
                                                  size_t first, size_t count)
{
    return (struct search_rows){(const char *)rows.data + first * width * dtype_size(rows.dtype),
                                rows.dtype, count, rows.first + first};
}

static inline void undefined_rows_add(struct undefined_rows *total, struct undefined_rows more)
{
    if (more.count > 0 && (total->count == 0 || more.first < total->first))
        total->first = more.first;
    total->count += more.count;
}

/* For implementations: adds a pair to the job's result if it is a match. */
static inline void search_offer(const struct search_problem *problem, const struct search_job *job,
                                size_t query, uint64_t row, double score)
{
    struct search_result *result = job->result;

    if (!match_beats(&(struct match){score, row}, &job->cutoffs[query]) ||
        (problem->own_row != SEARCH_NO_ROW && row == problem->own_row + query))
        return;
    if (result->count < job->capacity)
        job->matches[result->count++] = (struct match){score, row, (uint32_t)query};
    else
        result->overflowed = true;
}

#endif
