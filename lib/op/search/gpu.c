/* A search on a GPU. Rows cross the bus as bytes. The card multiplies them by the queries and
 * selects among the products, and only the pairs that it has selected come back to be scored. */
#include <stdlib.h>

#include "device/check/check.h"
#include "device/gpu/gpu_tile.h"
#include "kernels/search/gpu/search_select.h"
#include "op/search/rounded_queries.h"
#include "op/search/scorer.h"

_Static_assert(sizeof(struct search_bound) == BOUND_WORDS * sizeof(uint32_t), "bounds are words");
_Static_assert((size_t)SCORE_LANES % GPU_STRIDE_UNIT == 0, "a vector's length is its stride");

/* A tile's products take at most this much, which a large card's cache still holds. */
#define PRODUCTS_SIZE (32 * MIB)

enum {
    FIRST_ENTRIES = 2048 /* are fetched with their count, which mostly saves a round trip */
};

struct entry {
    uint32_t thread;
    uint32_t mask;
};

/* The host's memory for a queue. */
struct host_memory {
    struct scorer scorer;
    struct buffer row_bytes;
    struct buffer row_bounds;
    struct buffer query_bounds; /* with this job's limits */
    struct buffer entries;
    struct buffer column_sums;
};

struct gpu_plan {
    struct op_plan plan;
    struct rounded_queries queries;
    struct host_memory scratch[GPU_MAX_QUEUES];
};

static const char *unsupported(const void *problem)
{
    size_t width = ((const struct search_problem *)problem)->width;

    return width > BOUND_LONGEST ? "it searches rows of at most 32768 elements" : NULL;
}

static unsigned features(const void *problem)
{
    (void)problem;
    return FEATURE_BLAS;
}

static int init(struct op_plan *plan)
{
    gpu_expect_products(plan->device);
    return rounded_queries_init(&((struct gpu_plan *)plan)->queries, plan->problem,
                                search_kernels_for(plan->device->host.isa),
                                (struct byte_format){.largest = INT8_MAX});
}

static void release(struct op_plan *plan)
{
    struct gpu_plan *own = (struct gpu_plan *)plan;

    rounded_queries_free(&own->queries);
    for (struct host_memory *each = own->scratch; each < own->scratch + GPU_MAX_QUEUES; each++) {
        scorer_free(&each->scorer);
        buffer_free(&each->row_bytes);
        buffer_free(&each->row_bounds);
        buffer_free(&each->query_bounds);
        buffer_free(&each->entries);
        buffer_free(&each->column_sums);
    }
}

enum {
    ROWS,
    QUERIES
};

enum {
    PART_ROWS,
    PART_ROW_BOUNDS,
    PART_QUERIES,
    PART_QUERY_BOUNDS,
    PART_PRODUCTS,
    PART_RESULT,
};

/* A job on one queue. */
struct work {
    const struct gpu_plan *plan;
    const struct search_job *job;
    struct host_memory *scratch;
    size_t length;
    struct gpu_queue *queue;
    struct gpu_tile tile;
    struct span rows; /* of the current tile */
    struct span queries;
};

static size_t thread_count(size_t rows, size_t queries)
{
    return rows * size_div_up(queries, SELECT_GROUP);
}

static void tile_sizes(const void *context, const size_t *extents, size_t *sizes)
{
    const struct work *work = context;

    sizes[PART_ROWS] = extents[ROWS] * work->length;
    sizes[PART_ROW_BOUNDS] = extents[ROWS] * sizeof(struct search_bound);
    sizes[PART_QUERIES] = extents[QUERIES] * work->length;
    sizes[PART_QUERY_BOUNDS] = extents[QUERIES] * sizeof(struct search_bound);
    sizes[PART_PRODUCTS] = extents[ROWS] * extents[QUERIES] * sizeof(int32_t);
    sizes[PART_RESULT] = SELECT_HEAD * sizeof(uint32_t) +
                         thread_count(extents[ROWS], extents[QUERIES]) * sizeof(struct entry);
}

/* Sends some elements of an array to the start of a part. */
static void send(const struct work *work, size_t part, const void *array, size_t size,
                 struct span which)
{
    gpu_write(work->queue, gpu_part(work->tile.parts[part], 0, which.count * size),
              (const char *)array + which.first * size);
}

static void launch_tile(const struct work *work)
{
    const struct bound_model *model = &work->plan->queries.model;
    const struct gpu_region *parts = work->tile.parts;
    const struct gpu_product product = {
        .a = {parts[PART_QUERIES], DTYPE_I8, work->length},
        .b = {parts[PART_ROWS], DTYPE_I8, work->length, true},
        .c = {parts[PART_PRODUCTS], DTYPE_I32, work->rows.count},
        .rows = work->queries.count,
        .depth = work->length,
        .columns = work->rows.count,
    };
    const struct search_select_arguments arguments = {
        (uint)work->rows.count, (uint)work->queries.count, model->float_columns,
        model->metric != METRIC_DOT};

    gpu_multiply(work->queue, &product);
    gpu_zero(work->queue, gpu_part(parts[PART_RESULT], 0, SELECT_HEAD * sizeof(uint32_t)));
    gpu_launch(work->queue,
               &(struct gpu_launch){"search_select",
                                    thread_count(work->rows.count, work->queries.count),
                                    &arguments,
                                    sizeof arguments,
                                    {parts[PART_PRODUCTS], parts[PART_QUERY_BOUNDS],
                                     parts[PART_ROW_BOUNDS], parts[PART_RESULT]}});
}

static void sum_columns(int32_t *restrict sums, const int8_t *bytes, size_t length,
                        struct span vectors)
{
    memset(sums, 0, length * sizeof *sums);
    for (size_t i = vectors.first; i < vectors.first + vectors.count; i++) {
        for (size_t j = 0; j < length; j++)
            sums[j] += bytes[i * length + j];
    }
}

/* The sum of all products of a tile is the product of the sums of its queries and of its rows. A
 * sample would rarely meet one of the few matches, but this shows any product that is wrong or that
 * the selection has not seen. */
static int check_products(const struct work *work, const uint32_t head[SELECT_HEAD])
{
    struct buffer *memory = &work->scratch->column_sums;
    uint32_t difference = 0;

    if (buffer_prepare(memory, 2 * work->length, sizeof(int32_t)) < 0)
        return -1;

    int32_t *of_rows = (int32_t *)(void *)memory->data;
    int32_t *of_queries = of_rows + work->length;
    sum_columns(of_rows, (const int8_t *)work->scratch->row_bytes.data, work->length, work->rows);
    sum_columns(of_queries, work->plan->queries.bytes, work->length, work->queries);
    for (size_t j = 0; j < work->length; j++)
        difference += (uint32_t)of_rows[j] * (uint32_t)of_queries[j];
    for (size_t i = 1; i < SELECT_HEAD; i++)
        difference -= head[i];
    if (difference != 0)
        return check_fail(work->plan->plan.check, "the products have the wrong sum");
    return 0;
}

static int fetch_entries(const struct work *work, size_t *count)
{
    struct buffer *entries = &work->scratch->entries;
    struct gpu_region result = work->tile.parts[PART_RESULT];
    size_t most = thread_count(work->rows.count, work->queries.count);
    size_t early_size = size_min(most, FIRST_ENTRIES) * sizeof(struct entry);
    uint32_t head[SELECT_HEAD];

    if (buffer_prepare(entries, most, sizeof(struct entry)) < 0)
        return -1;
    gpu_read(work->queue, gpu_part(result, 0, sizeof head), head);
    gpu_read(work->queue, gpu_part(result, sizeof head, early_size), entries->data);
    if (gpu_finish(work->queue) < 0 || check_products(work, head) < 0)
        return -1;
    *count = head[0];
    if (*count > most)
        return check_fail(work->plan->plan.check, "found more pairs selected than there are");
    if (*count <= FIRST_ENTRIES)
        return 0;
    gpu_read(work->queue, gpu_part(result, sizeof head, *count * sizeof(struct entry)),
             entries->data);
    return gpu_finish(work->queue);
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;

    return (a->thread > b->thread) - (a->thread < b->thread);
}

static int score_entries(const struct work *work, size_t count)
{
    struct entry *entries = (struct entry *)(void *)work->scratch->entries.data;
    struct selected_pairs pairs = {0};
    size_t held = 0;

    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count && !work->job->result->overflowed; i++) {
        struct entry entry = entries[i];
        size_t group = entry.thread / work->rows.count;
        size_t first = group * SELECT_GROUP;

        if (first >= work->queries.count || (i > 0 && entry.thread == entries[i - 1].thread) ||
            (uint64_t)entry.mask >> size_min(work->queries.count - first, SELECT_GROUP) != 0)
            return check_fail(work->plan->plan.check, "found a pair repeated or out of bounds");
        pairs.first_query = work->queries.first + first;
        pairs.rows[held] = work->rows.first + entry.thread % work->rows.count;
        pairs.masks[held++] = entry.mask;
        if (held < TILE_ROWS && i + 1 < count && entries[i + 1].thread / work->rows.count == group)
            continue;
        scorer_score_selected(&work->scratch->scorer, &pairs);
        pairs = (struct selected_pairs){0};
        held = 0;
    }
    return 0;
}

/* The tiles of the current queries. */
static int search_tiles(struct work *work)
{
    const struct host_memory *scratch = work->scratch;
    struct span all = {0, work->job->rows.count};
    size_t count;

    send(work, PART_QUERIES, work->plan->queries.bytes, work->length, work->queries);
    send(work, PART_QUERY_BOUNDS, scratch->query_bounds.data, sizeof(struct search_bound),
         work->queries);
    for (work->rows = (struct span){0};
         !work->job->result->overflowed &&
         gpu_next_part(&work->rows, all, work->tile.extents[ROWS]);) {
        send(work, PART_ROWS, scratch->row_bytes.data, work->length, work->rows);
        send(work, PART_ROW_BOUNDS, scratch->row_bounds.data, sizeof(struct search_bound),
             work->rows);
        launch_tile(work);
        if (fetch_entries(work, &count) < 0 || score_entries(work, count) < 0)
            return -1;
    }
    return 0;
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct work *work = context;
    struct search_result *result = work->job->result;
    struct span all = {0, work->scratch->scorer.problem->query_count};

    result->count = 0;
    result->overflowed = false;
    work->queue = queue;
    work->tile =
        (struct gpu_tile){{work->job->rows.count, all.count}, {GPU_STRIDE_UNIT, SELECT_GROUP}};
    gpu_tile_fit(&work->tile, queue, size_min(room, PRODUCTS_SIZE), tile_sizes, work);
    for (work->queries = (struct span){0};
         !result->overflowed && gpu_next_part(&work->queries, all, work->tile.extents[QUERIES]);) {
        if (search_tiles(work) < 0)
            return -1;
    }
    return 0;
}

static int prepare_job(const struct work *work)
{
    const struct rounded_queries *queries = &work->plan->queries;
    const struct search_problem *problem = work->plan->plan.problem;
    const struct search_job *job = work->job;
    struct host_memory *scratch = work->scratch;

    if (scorer_begin(&scratch->scorer, problem, queries->model.kernels, job) < 0 ||
        buffer_prepare(&scratch->row_bytes, job->rows.count, work->length) < 0 ||
        buffer_prepare(&scratch->row_bounds, job->rows.count, sizeof(struct search_bound)) < 0 ||
        buffer_prepare(&scratch->query_bounds, problem->query_count, sizeof(struct search_bound)) <
            0)
        return -1;

    struct search_bound *of_rows = (struct search_bound *)(void *)scratch->row_bounds.data;
    struct search_bound *of_queries = (struct search_bound *)(void *)scratch->query_bounds.data;
    for (size_t row = 0; row < job->rows.count; row++) {
        scorer_round(&scratch->scorer, &queries->model, row,
                     scratch->row_bytes.data + row * work->length, &of_rows[row]);
    }
    for (size_t q = 0; q < problem->query_count; q++) {
        of_queries[q] = queries->bounds[q];
        of_queries[q].bias = bound_limit(&queries->model, queries->bases[q], job->cutoffs[q].score);
    }
    return 0;
}

static int run(struct op_plan *plan, const void *job, unsigned queue)
{
    struct gpu_plan *own = (struct gpu_plan *)plan;
    struct work work = {own, job, &own->scratch[queue], own->queries.model.length};

    return prepare_job(&work) < 0 ? -1
                                  : gpu_in_tiles(gpu_queue_of(plan->device, queue), attempt, &work);
}

const struct implementation search_gpu = {
    .unsupported = unsupported,
    .features = features,
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .run = run,
    .job_size = GPU_JOB_SIZE,
};
