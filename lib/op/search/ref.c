/* A search by the definition: every pair is scored. */
#include <stdlib.h>

#include "base/buffer.h"
#include "kernels/array/convert.h"
#include "op/search/operation.h"

static void score_row(const struct search_problem *problem, const struct search_job *job,
                      struct search_rows one, struct score_vector *row)
{
    enum metric metric = problem->metric;
    size_t width = problem->width;

    convert(ISA_PORTABLE, DTYPE_F64, row->values, one.dtype, one.data, width);
    row->squares = score_dot(row->values, row->values, width);
    if (metric == METRIC_COSINE)
        score_rescale(row, width);
    if (score_is_undefined(metric, *row))
        undefined_rows_add(&job->result->undefined, (struct undefined_rows){1, one.first});
    for (size_t q = 0; q < problem->query_count; q++) {
        struct score_vector query = problem->queries[q];
        double sum = (metric == METRIC_L2 ? score_squared_distance : score_dot)(query.values,
                                                                                row->values, width);

        search_offer(problem, job, q, one.first, score_of(metric, sum, query, *row));
    }
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct search_problem *problem = plan->problem;
    const struct search_job *job = data;
    struct score_vector row = {allocate(problem->width, sizeof(double))};

    (void)queue;
    if (!row.values)
        return -1;
    *job->result = (struct search_result){0};
    for (size_t i = 0; i < job->rows.count && !job->result->overflowed; i++)
        score_row(problem, job, search_rows_part(job->rows, problem->width, i, 1), &row);
    free(row.values);
    return 0;
}

const struct implementation search_ref = {.run = run};
