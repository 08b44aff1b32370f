#include "op/search/rounded_queries.h"

#include <stdlib.h>

#include "base/buffer.h"

static int fit_model(struct bound_model *model, const struct search_problem *problem)
{
    struct score_vector sample[BOUND_SAMPLE];
    size_t count = size_min(problem->query_count, BOUND_SAMPLE);

    for (size_t i = 0; i < count; i++)
        sample[i] = problem->queries[i * problem->query_count / count];
    return bound_model_fit(model, problem->width, (struct bound_sample){sample, count},
                           problem->sample);
}

int rounded_queries_init(struct rounded_queries *queries, const struct search_problem *problem,
                         const struct search_kernels *kernels, struct byte_format format)
{
    size_t count = problem->query_count;
    size_t length = search_length(problem->width);
    float *scratch = NULL;

    queries->model = (struct bound_model){kernels, format, problem->metric, length};
    if (fit_model(&queries->model, problem) < 0 || !(queries->bytes = allocate(count, length)) ||
        !(queries->bounds = allocate(count, sizeof *queries->bounds)) ||
        !(queries->bases = allocate(count, sizeof *queries->bases)) ||
        !(scratch = allocate(length, sizeof *scratch)))
        return -1;
    for (size_t q = 0; q < count; q++) {
        queries->bases[q] = bound_query(&queries->model, problem->queries[q],
                                        queries->bytes + q * length, &queries->bounds[q], scratch);
    }
    free(scratch);
    return 0;
}

void rounded_queries_free(struct rounded_queries *queries)
{
    bound_model_free(&queries->model);
    free(queries->bytes);
    free(queries->bounds);
    free(queries->bases);
}
