/* Searches in a corpus that lies in memory. The sizes of a product are rows, width and queries. */
#include <string.h>

#include "op/bench/trial.h"
#include "op/search/ranking.h"
#include "op/search/vector_set.h"

enum {
    BEST = 10,
    CHECKED_QUERIES = 2, /* unless the trial is thorough: the first and the last */
};

struct variant {
    enum metric metric;
    enum dtype dtype;
};

struct search_trial {
    struct trial trial;
    struct search_problem problem;
    struct buffer corpus;
    struct vector_set queries;
    struct vector_set sample;
    struct op_plan *plan;
    struct ranking *ranking;
    size_t block_rows;
    struct buffer found; /* of struct match */
};

static void describe(struct trial *trial)
{
    struct search_trial *search = (struct search_trial *)trial;
    const struct variant *variant = trial->variant;
    const uint64_t *sizes = trial->sizes.product;

    search->problem = (struct search_problem){variant->metric, sizes[1],      NULL,
                                              sizes[2],        SEARCH_NO_ROW, .rows = sizes[0]};
    trial->work = (struct amounts){
        .flops = search_operation.cost(&search->problem).arithmetic,
        .read = (double)(sizes[0] * sizes[1] * dtype_size(variant->dtype)),
    };
    trial_use(trial, &search_operation, &search->problem);
}

static struct search_rows rows_of(const struct search_trial *search, size_t count)
{
    const struct variant *variant = search->trial.variant;

    return (struct search_rows){search->corpus.data, variant->dtype, count};
}

static int start(struct trial *trial)
{
    struct search_trial *search = (struct search_trial *)trial;
    struct search_problem *problem = &search->problem;
    enum dtype dtype = ((const struct variant *)trial->variant)->dtype;

    search->queries = search->sample = (struct vector_set){
        search_kernels_for(trial->device->host.isa), problem->metric, problem->width};
    if (trial_random(trial, &search->corpus, dtype, problem->query_count * problem->width, 1) < 0 ||
        vector_set_reset(&search->queries, problem->query_count) < 0)
        return -1;
    vector_set_add(&search->queries, rows_of(search, problem->query_count));
    if (trial_random(trial, &search->corpus, dtype, problem->rows * problem->width, 2) < 0 ||
        vector_set_sample(&search->sample, rows_of(search, problem->rows)) < 0)
        return -1;
    problem->queries = search->queries.vectors;
    problem->sample = (struct bound_sample){search->sample.vectors, search->sample.count};
    search->block_rows = trial->thorough
                             ? BEST + 1
                             : size_div_up(trial->job_size, problem->width * dtype_size(dtype));
    search->plan = op_plan_new(&search_operation, trial->device, problem);
    return search->plan ? 0 : -1;
}

static int search_block(struct trial *trial, size_t index, unsigned queue)
{
    struct search_trial *search = (struct search_trial *)trial;
    const struct search_problem *problem = &search->problem;
    size_t first = index * search->block_rows;
    struct search_rows rows =
        search_rows_part(rows_of(search, problem->rows), problem->width, first,
                         size_min(problem->rows - first, search->block_rows));

    return ranking_search(search->ranking, search->plan, rows, queue);
}

static int append_match(void *matches, const struct match *match)
{
    return buffer_append(matches, match, sizeof *match);
}

static int run(struct trial *trial)
{
    struct search_trial *search = (struct search_trial *)trial;
    const struct search_problem *problem = &search->problem;
    size_t blocks = size_div_up(problem->rows, search->block_rows);

    ranking_free(search->ranking);
    search->found.size = 0;
    search->ranking = ranking_new((struct ranking_rule){BEST, -INFINITY}, problem->query_count,
                                  trial->device->queues);
    if (!search->ranking || trial_parallel_for(trial, blocks, blocks, search_block) < 0)
        return -1;
    return ranking_drain(search->ranking, trial->device->host.pool,
                         (struct match_consumer){append_match, &search->found});
}

/* By `ref`, the rows that are as good as the last that was found must be just those found. */
static int check_query(struct search_trial *search, size_t query, size_t count)
{
    const struct match *found = (const struct match *)(void *)search->found.data + query * count;
    struct search_problem one = search->problem;
    struct match cutoff = {found[count - 1].score, found[count - 1].row + 1};
    struct match expected[BEST];
    struct search_result result;
    const struct search_job job = {rows_of(search, one.rows), &cutoff, expected, count, &result};

    one.queries += query;
    one.query_count = 1;

    struct op_plan *plan = op_plan_new(&search_operation, search->trial.reference, &one);
    int status = plan ? op_plan_run(plan, &job, 0) : -1;
    op_plan_free(plan);
    if (status < 0)
        return -1;
    if (result.overflowed || result.count != count)
        return fail_wrong("query %zu has other matches", query);
    matches_sort(expected, count);
    for (size_t i = 0; i < count; i++) {
        if (found[i].query != query || found[i].row != expected[i].row ||
            found[i].score != expected[i].score)
            return fail_wrong("match %zu of query %zu differs", i, query);
    }
    return 0;
}

static int check(struct trial *trial)
{
    struct search_trial *search = (struct search_trial *)trial;
    size_t queries = search->problem.query_count;
    size_t count = size_min(search->problem.rows, BEST);
    size_t step = trial->thorough ? 1 : size_max((queries - 1) / (CHECKED_QUERIES - 1), 1);

    if (search->found.size != queries * count * sizeof(struct match))
        return fail_wrong("found %zu matches, expected %zu",
                          search->found.size / sizeof(struct match), queries * count);
    for (size_t query = 0; query < queries; query += step) {
        if (check_query(search, query, count) < 0)
            return -1;
    }
    trial_poison(&search->found);
    return 0;
}

static void stop(struct trial *trial)
{
    struct search_trial *search = (struct search_trial *)trial;

    op_plan_free(search->plan);
    ranking_free(search->ranking);
    vector_set_free(&search->queries);
    vector_set_free(&search->sample);
    buffer_free(&search->corpus);
    buffer_free(&search->found);
}

static const struct benchmark searching = {
    sizeof(struct search_trial), TARGET_ANY, describe, start, run, check, stop};

/* clang-format off */
#define SEARCH(metric, dtype, queries) \
    &searching, &(const struct variant){METRIC_##metric, DTYPE_##dtype}, {.product = {65536, 384, queries}}
/* clang-format on */

const struct bench_case search_benchmarks[] = {
    {"search/cosine", "the 10 nearest rows of f32 by cosine", SEARCH(COSINE, F32, 1024),
     .calibrates = true},
    {"search/l2", "the same of u8 by distance", SEARCH(L2, U8, 1024)},
    {"search/one", "the same of f32 for one query, by dot product", SEARCH(DOT, F32, 1)},
    {0},
};
