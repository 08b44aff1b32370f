/* A search by our own kernels. Rows are rounded to bytes a strip at a time. Each panel of queries
 * then stays in the level 1 cache while it is multiplied by the strip, tile by tile. */
#include <stdlib.h>

#include "kernels/common/span.h"
#include "op/search/rounded_queries.h"
#include "op/search/scorer.h"

/* Of a strip's rows as f32, which are read again from the level 2 cache to be scored. */
#define STRIP_SIZE (256 * KIB)

enum {
    MOST_STRIP_TILES = 64
};

struct cpu_queue {
    struct scorer scorer;
    struct buffer bytes;
    struct search_bound bounds[MOST_STRIP_TILES * TILE_ROWS];
    float *limits;
};

struct cpu_plan {
    struct op_plan plan;
    const struct search_kernels *kernels;
    struct cpu_queue *queues;

    /* There are no panels without a first pass. */
    struct rounded_queries queries;
    size_t panel_count;
    size_t panel_size;
    struct buffer panels;
    struct tile_bounds *panel_bounds;
};

static int pack_queries(struct cpu_plan *plan, const struct search_problem *problem)
{
    const struct search_kernels *kernels = plan->kernels;
    size_t length = search_length(problem->width);

    plan->panel_count = size_div_up(problem->query_count, kernels->panel_queries);
    plan->panel_size = kernels->panel_size(length);
    plan->panel_bounds = allocate(plan->panel_count, sizeof *plan->panel_bounds);
    if (!plan->panel_bounds ||
        buffer_prepare(&plan->panels, plan->panel_count, plan->panel_size) < 0)
        return -1;
    memset(plan->panels.data, 0, plan->panels.size);
    for (size_t q = 0; q < problem->query_count; q++) {
        const struct search_bound *bound = &plan->queries.bounds[q];
        size_t panel = q / kernels->panel_queries;
        size_t place = q % kernels->panel_queries;
        struct tile_bounds *bounds = &plan->panel_bounds[panel];

        kernels->pack(plan->panels.data + panel * plan->panel_size, place,
                      plan->queries.bytes + q * length, length);
        bounds->step[place] = bound->step;
        bounds->norm[place] = bound->norm;
        bounds->error[place] = bound->error;
        for (size_t c = 0; c < BOUND_FLOAT_COLUMNS; c++)
            bounds->columns[c][place] = bound->columns[c];
    }
    return 0;
}

static int init(struct op_plan *plan)
{
    struct cpu_plan *own = (struct cpu_plan *)plan;
    const struct search_problem *problem = plan->problem;

    own->kernels = search_kernels_for(plan->device->host.isa);
    own->queues = allocate(plan->device->queues, sizeof *own->queues);
    if (!own->queues)
        return -1;
    if (!search_has_first_pass(problem))
        return 0;
    if (rounded_queries_init(&own->queries, problem, own->kernels, own->kernels->format) < 0)
        return -1;
    return pack_queries(own, problem);
}

static void release(struct op_plan *plan)
{
    struct cpu_plan *own = (struct cpu_plan *)plan;

    for (size_t i = 0; own->queues && i < plan->device->queues; i++) {
        scorer_free(&own->queues[i].scorer);
        buffer_free(&own->queues[i].bytes);
        free(own->queues[i].limits);
    }
    free(own->queues);
    rounded_queries_free(&own->queries);
    buffer_free(&own->panels);
    free(own->panel_bounds);
}

static int set_limits(const struct cpu_plan *plan, struct cpu_queue *queue)
{
    const struct rounded_queries *queries = &plan->queries;
    const struct match *cutoffs = queue->scorer.job->cutoffs;
    size_t count = queue->scorer.problem->query_count;
    size_t places = plan->panel_count * plan->kernels->panel_queries;

    if (!queue->limits && !(queue->limits = allocate(places, sizeof *queue->limits)))
        return -1;
    for (size_t q = 0; q < count; q++)
        queue->limits[q] = bound_limit(&queries->model, queries->bases[q], cutoffs[q].score);
    for (size_t q = count; q < places; q++)
        queue->limits[q] = BOUND_NO_QUERY;
    return 0;
}

static void round_strip(const struct bound_model *model, struct cpu_queue *queue, struct span rows)
{
    for (size_t i = 0; i < size_round_up(rows.count, TILE_ROWS); i++) {
        uint8_t *bytes = queue->bytes.data + i * model->length;

        if (i < rows.count) {
            scorer_round(&queue->scorer, model, rows.first + i, bytes, &queue->bounds[i]);
        } else {
            memset(bytes, model->format.row_offset, model->length);
            queue->bounds[i] = (struct search_bound){.bias = BOUND_NO_ROW};
        }
    }
}

static void search_panel(const struct cpu_plan *plan, struct cpu_queue *queue, struct span rows,
                         size_t panel)
{
    const struct search_kernels *kernels = plan->kernels;
    const struct bound_model *model = &plan->queries.model;
    struct selected_pairs pairs = {panel * kernels->panel_queries};
    _Alignas(BUFFER_ALIGNMENT) struct tile tile;

    tile.queries = &plan->panel_bounds[panel];
    tile.limits = queue->limits + pairs.first_query;
    tile.float_columns = model->float_columns;
    tile.is_distance = model->metric != METRIC_DOT;
    for (size_t top = 0; top < rows.count; top += TILE_ROWS) {
        tile.rows = &queue->bounds[top];
        kernels->multiply(&tile, queue->bytes.data + top * model->length,
                          plan->panels.data + panel * plan->panel_size, model->length);
        if (!kernels->select(&tile, pairs.masks))
            continue;
        for (size_t r = 0; r < TILE_ROWS; r++)
            pairs.rows[r] = rows.first + top + r;
        scorer_score_selected(&queue->scorer, &pairs);
    }
}

static int search_strips(const struct cpu_plan *plan, struct cpu_queue *queue)
{
    const struct search_job *job = queue->scorer.job;
    const struct bound_model *model = &plan->queries.model;
    size_t tile_size = TILE_ROWS * model->length * sizeof(float);
    size_t strip_rows = TILE_ROWS * size_clamp(STRIP_SIZE / tile_size, 1, MOST_STRIP_TILES);

    if (set_limits(plan, queue) < 0 || buffer_prepare(&queue->bytes, strip_rows, model->length) < 0)
        return -1;
    for (size_t top = 0; top < job->rows.count && !job->result->overflowed; top += strip_rows) {
        struct span rows = {top, size_min(job->rows.count - top, strip_rows)};

        round_strip(model, queue, rows);
        for (size_t panel = 0; panel < plan->panel_count && !job->result->overflowed; panel++)
            search_panel(plan, queue, rows, panel);
    }
    return 0;
}

static int run(struct op_plan *plan, const void *data, unsigned index)
{
    const struct cpu_plan *own = (struct cpu_plan *)plan;
    const struct search_job *job = data;
    struct cpu_queue *queue = &own->queues[index];

    if (scorer_begin(&queue->scorer, plan->problem, own->kernels, job) < 0)
        return -1;
    if (own->panel_count > 0)
        return search_strips(own, queue);
    for (size_t row = 0; row < job->rows.count && !job->result->overflowed; row++)
        scorer_score_all(&queue->scorer, row);
    return 0;
}

const struct implementation search_cpu = {
    .plan_size = sizeof(struct cpu_plan),
    .init = init,
    .release = release,
    .run = run,
    .job_size = 4 * MIB,
};
