#include "op/search/pass.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/pipeline.h"
#include "op/search/vector_set.h"

#define QUERIES_SIZE (40 * MIB) /* in all their forms */
#define BLOCKS_SIZE (32 * MIB)  /* of all slots, while each is worth mapping */
#define FIRST_BLOCK_SIZE MIB    /* from which the sample is drawn */

enum {
    /* A queue needs some memory for each query and each row, however narrow they are. */
    MOST_QUERIES = 1 << 14,
    MOST_BLOCK_ROWS = 1 << 16,

    QUERY_ELEMENT_SIZE = sizeof(double) + 3,

    /* Known rows are cut into this many blocks for each worker, so that all end together; but a
     * block has enough multiplications to be worth a thread. */
    BLOCKS_PER_WORKER = 8,
    LEAST_PRODUCTS = 1 << 25,
};

struct slot {
    struct block block;
    struct search_rows rows;
};

struct pass {
    struct engine *engine;
    struct pool *pool;
    struct ranking_rule rule;
    struct vector_set queries;
    struct vector_set sample;
    uint64_t own_row;

    /* These two are made when rows come. */
    struct ranking *ranking;
    struct op_plan *plan;
    struct choice choice;

    struct slot *slots;
    size_t slot_count;
    struct slot ahead; /* has been read, to see whether there is more */
};

size_t pass_most_queries(size_t width, struct ranking_rule rule)
{
    size_t fitting = QUERIES_SIZE / QUERY_ELEMENT_SIZE / search_length(width);

    return size_clamp(size_min(fitting, ranking_most_queries(rule)), 1, MOST_QUERIES);
}

struct pass *pass_new(struct engine *engine, enum metric metric, struct ranking_rule rule,
                      size_t width)
{
    const struct host *host = engine_host(engine);
    const struct vector_set empty = {search_kernels_for(host->isa), metric, width};
    size_t slot_count = (size_t)pool_threads(host->pool) * PIPELINE_SLOTS_PER_WORKER;
    struct pass *pass = allocate(1, sizeof *pass);
    struct slot *slots = pass ? allocate(slot_count, sizeof *slots) : NULL;

    if (!slots) {
        free(pass);
        return NULL;
    }
    *pass = (struct pass){
        engine, host->pool, rule, empty, empty, .slots = slots, .slot_count = slot_count};
    return pass;
}

static void drop_plan(struct pass *pass)
{
    op_plan_free(pass->plan);
    pass->plan = NULL;
}

void pass_free(struct pass *pass)
{
    if (!pass)
        return;
    drop_plan(pass);
    ranking_free(pass->ranking);
    vector_set_free(&pass->queries);
    vector_set_free(&pass->sample);
    for (size_t i = 0; i < pass->slot_count; i++)
        block_free(&pass->slots[i].block);
    block_free(&pass->ahead.block);
    free(pass->slots);
    free(pass);
}

int pass_load_queries(struct pass *pass, struct row_store *store, uint64_t first, size_t count,
                      bool own, struct undefined_rows *undefined)
{
    struct vector_set *queries = &pass->queries;
    struct slot *slot = &pass->ahead;
    size_t step = size_div_up(FIRST_BLOCK_SIZE / sizeof(float), queries->width);

    drop_plan(pass);
    pass->own_row = own ? first : SEARCH_NO_ROW;
    if (vector_set_reset(queries, count) < 0)
        return -1;
    while (queries->count < count) {
        if (row_store_read(store, first + queries->count, size_min(count - queries->count, step),
                           &slot->block, &slot->rows) < 0)
            return -1;
        vector_set_add(queries, slot->rows);
    }
    block_release(&slot->block);
    for (size_t q = 0; q < count; q++) {
        if (score_is_undefined(queries->metric, queries->vectors[q]))
            undefined_rows_add(undefined, (struct undefined_rows){1, first + q});
    }
    return 0;
}

/* Rows on their way from a source, or else from a store. */
struct scan {
    struct pass *pass;
    struct source *source;
    struct row_store *store;
    uint64_t first;  /* the number of the first */
    uint64_t count;  /* UINT64_MAX if that is not known */
    size_t row_size; /* in a store, at most */

    uint64_t read;
    uint64_t round_end; /* the pipeline stops once so many have been read */
    size_t block_rows;
};

static int read_rows(struct scan *scan, struct slot *slot)
{
    struct search_rows *rows = &slot->rows;

    rows->count = 0;
    if (scan->source) {
        if (source_take(scan->source, scan->row_size, scan->block_rows, &slot->block) < 0)
            return -1;
        *rows = (struct search_rows){slot->block.data, scan->source->record.dtype,
                                     slot->block.size / scan->row_size};
    } else if (scan->read < scan->count &&
               row_store_read(scan->store, scan->read, scan->block_rows, &slot->block, rows) < 0) {
        return -1;
    }
    rows->first = scan->first + scan->read;
    scan->read += rows->count;
    return 0;
}

static int next_block(void *context, unsigned index, bool *ended)
{
    struct scan *scan = context;
    struct pass *pass = scan->pass;
    struct slot *slot = &pass->slots[index];

    slot->rows.count = 0;
    if (pass->ahead.rows.count > 0) {
        struct slot spare = *slot;

        *slot = pass->ahead;
        pass->ahead = spare;
    } else if (scan->read < scan->round_end && read_rows(scan, slot) < 0) {
        return -1;
    }
    *ended = slot->rows.count == 0;
    return 0;
}

static int search_block(void *context, unsigned index, unsigned worker)
{
    struct pass *pass = ((struct scan *)context)->pass;
    struct slot *slot = &pass->slots[index];

    block_prefetch(&slot->block);
    if (ranking_search(pass->ranking, pass->plan, slot->rows, worker) < 0)
        return -1;
    block_release(&slot->block);
    return 0;
}

static int write_nothing(void *context, unsigned index)
{
    (void)context;
    (void)index;
    return 0;
}

/* For so many rows, of which the first have been read ahead. */
static int prepare_plan(const struct scan *scan, uint64_t rows)
{
    struct pass *pass = scan->pass;
    const struct vector_set *queries = &pass->queries;
    struct search_problem problem = {queries->metric, queries->width, queries->vectors,
                                     queries->count,  pass->own_row,  .rows = rows};
    const struct work work = {
        &search_operation, {&problem}, scan->source ? rows * scan->row_size : 0};
    struct phrase what;

    if (pass->plan && !engine_reconsider(pass->engine, &work, &pass->choice))
        return 0;
    drop_plan(pass);
    snprintf(what.text, sizeof what.text, "%zu queries in [%" PRIu64 ",%zu]", queries->count, rows,
             queries->width);
    if (engine_choose_for(pass->engine, &work, what.text, &pass->choice) < 0 ||
        vector_set_sample(&pass->sample, pass->ahead.rows) < 0)
        return -1;
    problem.sample = (struct bound_sample){pass->sample.vectors, pass->sample.count};
    pass->plan = op_plan_new(&search_operation, pass->choice.device, &problem);
    return pass->plan ? 0 : -1;
}

static size_t least_block_rows(const struct pass *pass)
{
    return size_div_up(LEAST_PRODUCTS / (pass->queries.count + TILE_MOST_QUERIES),
                       pass->queries.width);
}

static size_t block_rows_for(const struct scan *scan, uint64_t rows, size_t largest_size)
{
    const struct pass *pass = scan->pass;
    size_t size = size_clamp(BLOCKS_SIZE / pass->slot_count, 2 * BLOCK_MAP_THRESHOLD, largest_size);
    size_t share = rows / pool_threads(pass->pool) / BLOCKS_PER_WORKER;

    return size_min(size_round_up(size_max(share, least_block_rows(pass)), TILE_ROWS),
                    size_min(size_div_up(size, scan->row_size), MOST_BLOCK_ROWS));
}

static int run_round(struct scan *scan, uint64_t rows)
{
    const struct device *device = scan->pass->plan->device;
    size_t job_size = device_is_gpu(device) ? search_gpu.job_size : search_cpu.job_size;
    struct pipeline pipeline = {next_block, search_block, write_nothing, scan};

    scan->block_rows = block_rows_for(scan, rows, job_size);
    pipeline.workers = (unsigned)size_min(size_div_up(rows, scan->block_rows), device->queues);
    return pipeline_run(&pipeline, scan->pass->pool);
}

/* Rows of unknown number are searched in rounds, each as long as all before it. The device is
 * chosen again for each. */
static int run_scan(struct scan *scan, uint64_t *row)
{
    struct pass *pass = scan->pass;

    if (!pass->ranking)
        pass->ranking = ranking_new(pass->rule, pass->queries.count, pool_threads(pass->pool));
    if (!pass->ranking)
        return -1;
    for (;;) {
        uint64_t start = scan->read;

        scan->block_rows = block_rows_for(scan, scan->count, FIRST_BLOCK_SIZE);
        if (read_rows(scan, &pass->ahead) < 0)
            return -1;
        if (scan->read == start)
            break;
        scan->round_end = scan->count < UINT64_MAX ? scan->count : 2 * scan->read;

        uint64_t rows = scan->round_end - start;
        if (prepare_plan(scan, rows) < 0 || run_round(scan, rows) < 0)
            return -1;
    }
    *row += scan->read;
    return 0;
}

int pass_search_source(struct pass *pass, struct source *source, uint64_t *row)
{
    const struct record *record = &source->record;
    size_t row_size = pass->queries.width * dtype_size(record->dtype);
    uint64_t count = record->open ? UINT64_MAX : record_size(record) / row_size;
    struct scan scan = {pass, source, NULL, *row, count, row_size};

    return run_scan(&scan, row);
}

int pass_search_store(struct pass *pass, struct row_store *store, uint64_t *row)
{
    struct scan scan = {pass, NULL, store, *row, store->rows, store->largest_row_size};

    return store->rows > 0 ? run_scan(&scan, row) : 0;
}

int pass_finish(struct pass *pass, struct match_consumer consumer, struct undefined_rows *undefined)
{
    struct ranking *ranking = pass->ranking;

    *undefined = ranking ? ranking_undefined_rows(ranking) : (struct undefined_rows){0};

    int status = ranking ? ranking_drain(ranking, pass->pool, consumer) : 0;
    ranking_free(ranking);
    pass->ranking = NULL;
    return status;
}
