#include "op/search/ranking.h"

#include <stdlib.h>

#include "op/search/match_sorter.h"

enum {
    HELD_MATCHES = 1 << 20, /* the limits of all lists together. They take 32 MiB */

    /* A threshold may leave far fewer matches than the limit, so a large limit is no reason to read
     * the corpus once for every few queries. */
    THRESHOLD_LIMIT = 1 << 15,

    JOB_MATCHES = 1 << 14, /* that a job has room for, besides a tile for each query */
};

/* What a queue needs for its jobs. */
struct searcher {
    struct match *cutoffs;
    struct match *matches;
    size_t job_rows; /* follows how many matches the rows have had */
};

struct ranking {
    struct ranking_rule rule;
    size_t queries;
    struct searcher *searchers;
    unsigned queues;

    pthread_mutex_t lock; /* guards all below */
    struct match *cutoffs;
    struct undefined_rows undefined;

    /* Either a list for each query, which is cut to the limit whenever it is full; or a sorter. */
    struct match *lists;
    size_t *counts;
    struct match_sorter sorter;
};

static bool uses_lists(struct ranking_rule rule)
{
    return rule.limit > 0 &&
           rule.limit <= (rule.least_score > -INFINITY ? THRESHOLD_LIMIT : HELD_MATCHES);
}

/* A longer list is cut less often, but then the cutoff lags. */
static size_t list_length(struct ranking_rule rule)
{
    return rule.limit + size_div_up(rule.limit, 3);
}

static struct match *list_of(const struct ranking *ranking, size_t query)
{
    return ranking->lists + query * list_length(ranking->rule);
}

size_t ranking_most_queries(struct ranking_rule rule)
{
    return HELD_MATCHES / (uses_lists(rule) ? rule.limit : 1);
}

static int allocate_arrays(struct ranking *ranking, unsigned queues)
{
    if (!(ranking->searchers = allocate(queues, sizeof *ranking->searchers)))
        return -1;
    ranking->queues = queues;
    if (!(ranking->cutoffs = allocate(ranking->queries, sizeof *ranking->cutoffs)))
        return -1;
    if (!uses_lists(ranking->rule))
        return 0;
    if (!(ranking->counts = allocate(ranking->queries, sizeof *ranking->counts)))
        return -1;
    ranking->lists =
        allocate(ranking->queries * list_length(ranking->rule), sizeof *ranking->lists);
    return ranking->lists ? 0 : -1;
}

struct ranking *ranking_new(struct ranking_rule rule, size_t queries, unsigned queues)
{
    struct ranking *ranking = allocate(1, sizeof *ranking);

    if (!ranking)
        return NULL;
    *ranking = (struct ranking){rule, queries, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (allocate_arrays(ranking, queues) < 0) {
        ranking_free(ranking);
        return NULL;
    }
    for (size_t q = 0; q < queries; q++)
        ranking->cutoffs[q] = match_cutoff(rule.least_score);
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    if (!ranking)
        return;
    for (size_t i = 0; i < ranking->queues; i++)
        free(ranking->searchers[i].cutoffs);
    free(ranking->searchers);
    free(ranking->cutoffs);
    free(ranking->lists);
    free(ranking->counts);
    match_sorter_free(&ranking->sorter);
    pthread_mutex_destroy(&ranking->lock);
    free(ranking);
}

static void keep_if_better(struct ranking *ranking, const struct match *match)
{
    size_t limit = ranking->rule.limit;
    struct match *list = list_of(ranking, match->query);
    size_t *count = &ranking->counts[match->query];

    if (!match_beats(match, &ranking->cutoffs[match->query]))
        return;
    list[(*count)++] = *match;
    if (*count < list_length(ranking->rule))
        return;
    matches_select(list, *count, limit - 1);
    *count = limit;
    ranking->cutoffs[match->query] = list[limit - 1];
}

static int take_result(struct ranking *ranking, const struct search_job *job)
{
    int status = 0;

    pthread_mutex_lock(&ranking->lock);
    undefined_rows_add(&ranking->undefined, job->result->undefined);
    for (size_t i = 0; ranking->lists && i < job->result->count; i++)
        keep_if_better(ranking, &job->matches[i]);
    if (!ranking->lists)
        status = match_sorter_add(&ranking->sorter, job->matches, job->result->count);
    pthread_mutex_unlock(&ranking->lock);
    return status;
}

static void copy_cutoffs(struct ranking *ranking, struct match *cutoffs)
{
    pthread_mutex_lock(&ranking->lock);
    memcpy(cutoffs, ranking->cutoffs, ranking->queries * sizeof *cutoffs);
    pthread_mutex_unlock(&ranking->lock);
}

/* Jobs start as one tile, whose matches always fit. They double while they find few matches, which
 * at first keeps pace with the cutoffs. One that finds too many is done again in smaller parts. */
int ranking_search(struct ranking *ranking, struct op_plan *plan, struct search_rows rows,
                   unsigned queue)
{
    size_t width = ((const struct search_problem *)plan->problem)->width;
    size_t capacity = JOB_MATCHES + TILE_ROWS * ranking->queries;
    struct searcher *searcher = &ranking->searchers[queue];
    struct search_result result = {0};

    if (!searcher->cutoffs) {
        searcher->cutoffs = allocate(ranking->queries + capacity, sizeof(struct match));
        if (!searcher->cutoffs)
            return -1;
        searcher->matches = searcher->cutoffs + ranking->queries;
        searcher->job_rows = TILE_ROWS;
    }
    for (size_t done = 0; done < rows.count;) {
        size_t count = size_min(rows.count - done, searcher->job_rows);
        const struct search_job job = {search_rows_part(rows, width, done, count),
                                       searcher->cutoffs, searcher->matches, capacity, &result};

        copy_cutoffs(ranking, searcher->cutoffs);
        if (op_plan_run(plan, &job, queue) < 0)
            return -1;
        if (result.overflowed) {
            searcher->job_rows = size_round_up(size_div_up(count, 4), TILE_ROWS);
            continue;
        }
        if (take_result(ranking, &job) < 0)
            return -1;
        if (count == searcher->job_rows && result.count <= capacity / 3)
            searcher->job_rows *= 2;
        done += count;
    }
    return 0;
}

struct undefined_rows ranking_undefined_rows(const struct ranking *ranking)
{
    return ranking->undefined;
}

/* Passes on the first `limit` matches of each query. */
struct limiter {
    struct match_consumer consumer;
    uint64_t limit;
    uint32_t query;
    uint64_t seen;
};

static int take_within_limit(void *context, const struct match *match)
{
    struct limiter *limiter = context;

    limiter->seen = match->query == limiter->query ? limiter->seen + 1 : 1;
    limiter->query = match->query;
    if (limiter->limit > 0 && limiter->seen > limiter->limit)
        return 0;
    return limiter->consumer.take(limiter->consumer.context, match);
}

static int sort_list(void *context, size_t query, unsigned worker)
{
    const struct ranking *ranking = context;

    (void)worker;
    matches_sort(list_of(ranking, query), ranking->counts[query]);
    return 0;
}

int ranking_drain(struct ranking *ranking, struct pool *pool, struct match_consumer consumer)
{
    struct limiter limiter = {consumer, ranking->rule.limit};
    bool is_large = ranking->queries * ranking->rule.limit > JOB_MATCHES;

    if (!ranking->lists)
        return match_sorter_drain(&ranking->sorter,
                                  (struct match_consumer){take_within_limit, &limiter});
    if (pool_run(is_large ? pool : NULL, ranking->queries, sort_list, ranking) < 0)
        return -1;
    for (size_t q = 0; q < ranking->queries; q++) {
        for (size_t i = 0; i < ranking->counts[q]; i++) {
            if (take_within_limit(&limiter, &list_of(ranking, q)[i]) < 0)
                return -1;
        }
    }
    return 0;
}
