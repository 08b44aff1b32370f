#include "op/search/host.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/common/vector.h"
#include "op/search/vector_set.h"

/* A row is worked on for longer than the processor's own prefetching reaches. */
#define PREFETCH_DISTANCE (4 * KIB)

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

int scorer_begin(struct scorer *scorer, const struct search_problem *problem,
                 const struct search_kernels *kernels, const struct search_job *job)
{
    size_t length = search_length(problem->width);

    if (buffer_prepare(&scorer->memory, length, sizeof(double) + sizeof(float)) < 0)
        return -1;
    scorer->problem = problem;
    scorer->kernels = kernels;
    scorer->job = job;
    scorer->loaded = SIZE_MAX;
    scorer->row.values = (double *)(void *)scorer->memory.data;
    scorer->centered = (float *)(void *)(scorer->row.values + length);
    memset(scorer->row.values + problem->width, 0, (length - problem->width) * sizeof(double));
    *job->result = (struct search_result){0};
    return 0;
}

static void load_row(struct scorer *scorer, size_t row)
{
    const struct search_problem *problem = scorer->problem;

    if (scorer->loaded == row)
        return;
    scorer->loaded = row;
    vector_load(scorer->kernels, problem->metric, problem->width,
                search_rows_part(scorer->job->rows, problem->width, row, 1), &scorer->row);
}

/* Loads a row for the first time. Returns whether it is defined. */
static bool read_row(struct scorer *scorer, size_t row)
{
    const struct search_job *job = scorer->job;
    size_t size = scorer->problem->width * dtype_size(job->rows.dtype);
    size_t end = size_min((row + 1) * size + PREFETCH_DISTANCE, job->rows.count * size);

    for (size_t at = row * size + PREFETCH_DISTANCE; at < end; at += CACHE_LINE)
        __builtin_prefetch((const char *)job->rows.data + at);
    load_row(scorer, row);
    if (!score_is_undefined(scorer->problem->metric, scorer->row))
        return true;
    undefined_rows_add(&job->result->undefined, (struct undefined_rows){1, job->rows.first + row});
    return false;
}

static void score_pair(const struct scorer *scorer, size_t index)
{
    const struct search_problem *problem = scorer->problem;
    const struct search_kernels *kernels = scorer->kernels;
    struct score_vector query = problem->queries[index];
    double sum = (problem->metric == METRIC_L2 ? kernels->squared_distance : kernels->dot)(
        query.values, scorer->row.values, search_length(problem->width));

    search_offer(problem, scorer->job,
                 (struct match){score_of(problem->metric, sum, query, scorer->row),
                                scorer->job->rows.first + scorer->loaded, (uint32_t)index});
}

void scorer_score_all(struct scorer *scorer, size_t row)
{
    if (!read_row(scorer, row))
        return;
    for (size_t q = 0; q < scorer->problem->query_count; q++)
        score_pair(scorer, q);
}

void scorer_round(struct scorer *scorer, const struct bound_model *model, size_t row,
                  uint8_t *bytes, struct search_bound *bound)
{
    read_row(scorer, row);
    bound_row(model, scorer->row, bytes, bound, scorer->centered);
}

void scorer_score_selected(struct scorer *scorer, size_t row, size_t first, uint64_t mask)
{
    for (; mask != 0; mask &= mask - 1) {
        load_row(scorer, row);
        score_pair(scorer, first + (size_t)__builtin_ctzll(mask));
    }
}

void scorer_free(struct scorer *scorer)
{
    buffer_free(&scorer->memory);
}
