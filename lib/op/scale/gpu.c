/* Scaling on a GPU. A tile of the result is sent the inputs that it reads, which are filtered
 * across and then down. Sums too long for one launch, or for the memory, are made a few terms at a
 * time. */
#include <stdlib.h>

#include "kernels/matmul/gpu/rows_pack.h"
#include "kernels/scale/gpu/scale.h"
#include "op/scale/gpu_taps.h"
#include "op/scale/operation.h"

_Static_assert(SCALE_CHAIN == RESAMPLE_CHAIN, "the kernels must add in the order that ref does");

enum {
    X,
    Y,
    AXES
};

/* A tile's extents are its outputs along each axis, then the terms of a launch along each. */
enum {
    OUTPUTS = 0,
    TERMS = AXES
};

/* The last three are each a part for each axis. */
enum {
    PART_IN,
    PART_BETWEEN,
    PART_PADDED, /* the result, if its rows do not end with a thread's samples */
    PART_OUT,
    PART_SPANS,
    PART_WEIGHTS = PART_SPANS + AXES,
    PART_SUMS = PART_WEIGHTS + AXES,
};

struct gpu_plan {
    struct op_plan plan;
    struct resample_problem problem;
    struct gpu_taps taps[AXES];
};

/* A job on one queue, and its current tile. */
struct work {
    const struct gpu_plan *plan;
    const struct resample_job *job;
    struct gpu_queue *queue;
    struct gpu_tile tile;
    struct span outputs[AXES];
    struct span inputs[AXES];
};

static const char *unsupported(const void *problem)
{
    const struct resample_problem *resample = problem;

    if (resample->x.inputs > UINT32_MAX || resample->y.inputs > UINT32_MAX)
        return "it counts the pixels of a side in 32 bits";
    return NULL;
}

static void release(struct op_plan *plan)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    gpu_taps_free(&gpu->taps[X]);
    gpu_taps_free(&gpu->taps[Y]);
}

static int init(struct op_plan *plan)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;
    const struct resample_problem *problem = plan->problem;
    struct resampler resampler;

    gpu->problem = *problem;

    bool is_ready = resampler_init(&resampler, problem) == 0 &&
                    gpu_taps_init(&gpu->taps[X], plan->device, &problem->x, &resampler.x) == 0 &&
                    gpu_taps_init(&gpu->taps[Y], plan->device, &problem->y, &resampler.y) == 0;
    resampler_free(&resampler);
    return is_ready ? 0 : -1;
}

static size_t threads_a_row(const struct resample_problem *problem, size_t columns)
{
    return size_div_up(columns * problem->channels, SCALE_SAMPLES);
}

static void tile_sizes(const void *context, const size_t *extents, size_t *sizes)
{
    const struct gpu_plan *plan = context;
    const struct resample_problem *problem = &plan->problem;
    size_t samples = threads_a_row(problem, extents[OUTPUTS + X]) * SCALE_SAMPLES;
    size_t inputs[AXES];

    for (unsigned axis = X; axis < AXES; axis++) {
        const struct gpu_taps *taps = &plan->taps[axis];

        inputs[axis] = gpu_taps_widest(taps, extents[OUTPUTS + axis], extents[TERMS + axis]);
        sizes[PART_SPANS + axis] =
            gpu_table_scratch(taps->spans, GPU_TAPS_SPAN_ROWS, extents[OUTPUTS + axis]);
    }
    sizes[PART_IN] = inputs[X] * inputs[Y] * resample_pixel_size(problem);
    sizes[PART_OUT] = extents[OUTPUTS + Y] * samples * dtype_size(problem->dtype);
    if (problem->filter == FILTER_NEAREST)
        return;

    const size_t rows[AXES] = {inputs[Y], extents[OUTPUTS + Y]};
    sizes[PART_BETWEEN] = inputs[Y] * samples * (problem->dtype == DTYPE_U8 ? 1 : sizeof(float));
    sizes[PART_PADDED] = problem->x.outputs * problem->channels % SCALE_SAMPLES == 0 &&
                                 samples == extents[OUTPUTS + X] * problem->channels
                             ? 0
                             : sizes[PART_OUT];
    for (unsigned axis = X; axis < AXES; axis++) {
        const struct gpu_taps *taps = &plan->taps[axis];

        sizes[PART_WEIGHTS + axis] =
            gpu_table_scratch(taps->weights, extents[TERMS + axis], extents[OUTPUTS + axis]);
        sizes[PART_SUMS + axis] =
            extents[TERMS + axis] < taps->terms ? rows[axis] * samples * sizeof(uint32_t) : 0;
    }
}

static void send_inputs(const struct work *work)
{
    const struct resample_problem *problem = &work->plan->problem;

    gpu_write_window(work->queue, work->tile.parts[PART_IN], work->job->in,
                     (struct gpu_window){work->inputs[Y], work->inputs[X], problem->x.inputs,
                                         resample_pixel_size(problem)});
}

static struct gpu_table_part get_spans(const struct work *work, unsigned axis)
{
    return gpu_table_get(work->plan->taps[axis].spans, work->queue,
                         work->tile.parts[PART_SPANS + axis], (struct span){0, GPU_TAPS_SPAN_ROWS},
                         work->outputs[axis]);
}

static scale_rows rows_of(const struct work *work)
{
    const struct resample_problem *problem = &work->plan->problem;

    return (scale_rows){(uint)(8 * dtype_size(problem->dtype)), problem->channels,
                        (uint)work->inputs[X].count, (uint)work->outputs[X].count};
}

static void pick_nearest(struct work *work)
{
    size_t pixels = work->outputs[X].count * work->outputs[Y].count;
    size_t size = pixels * resample_pixel_size(&work->plan->problem);

    for (unsigned axis = X; axis < AXES; axis++)
        work->inputs[axis] =
            gpu_taps_reach(&work->plan->taps[axis], work->outputs[axis], (struct span){0, 1});
    send_inputs(work);

    struct gpu_table_part x = get_spans(work, X);
    struct gpu_table_part y = get_spans(work, Y);
    scale_nearest_arguments arguments = {rows_of(work),
                                         (uint)pixels,
                                         x.start,
                                         y.start,
                                         (uint)work->inputs[X].first,
                                         (uint)work->inputs[Y].first};
    gpu_launch(work->queue, &(struct gpu_launch){"scale_nearest",
                                                 size_div_up(size, sizeof(uint32_t)),
                                                 &arguments,
                                                 sizeof arguments,
                                                 {work->tile.parts[PART_IN],
                                                  work->tile.parts[PART_OUT], x.region, y.region}});
}

/* Adds these terms, of all that the tile's outputs have along the axis. */
static void add_terms(const struct work *work, unsigned axis, struct span terms, struct span all,
                      struct gpu_region to)
{
    const struct resample_problem *problem = &work->plan->problem;
    const struct gpu_taps *taps = &work->plan->taps[axis];
    const struct gpu_region *parts = work->tile.parts;
    struct gpu_table_part spans = get_spans(work, axis);
    struct gpu_table_part weights = gpu_table_get(
        taps->weights, work->queue, parts[PART_WEIGHTS + axis], terms, work->outputs[axis]);
    scale_arguments arguments = {
        .rows = rows_of(work),
        .has_alpha = problem->has_alpha,
        .largest = problem->largest,
        .shift = taps->shift,
        .firsts = spans.start + GPU_TAPS_FIRST * spans.stride,
        .counts = spans.start + GPU_TAPS_COUNT * spans.stride,
        .weights = weights.start,
        .weight_stride = weights.stride,
        .first_input = (uint)work->inputs[axis].first,
        .first_term = (uint)terms.first,
        .terms = (uint)terms.count,
        .is_last = terms.first + terms.count == all.count,
    };
    size_t rows = axis == X ? work->inputs[Y].count : work->outputs[Y].count;

    gpu_launch(work->queue,
               &(struct gpu_launch){axis == X ? "scale_across" : "scale_down",
                                    rows * threads_a_row(problem, work->outputs[X].count),
                                    &arguments,
                                    sizeof arguments,
                                    {parts[axis == X ? PART_IN : PART_BETWEEN], to, spans.region,
                                     weights.region, parts[PART_SUMS + axis]},
                                    terms.count});
}

static void filter_across(struct work *work)
{
    const struct gpu_taps *taps = &work->plan->taps[X];
    struct span all = {0, gpu_taps_longest(taps, work->outputs[X])};

    for (struct span terms = {0}; gpu_next_part(&terms, all, work->tile.extents[TERMS + X]);) {
        work->inputs[X] = gpu_taps_reach(taps, work->outputs[X], terms);
        send_inputs(work);
        add_terms(work, X, terms, all, work->tile.parts[PART_BETWEEN]);
    }
}

static void filter_down(struct work *work, struct gpu_region to)
{
    const struct gpu_taps *taps = &work->plan->taps[Y];
    struct span all = {0, gpu_taps_longest(taps, work->outputs[Y])};

    for (struct span terms = {0}; gpu_next_part(&terms, all, work->tile.extents[TERMS + Y]);) {
        work->inputs[Y] = gpu_taps_reach(taps, work->outputs[Y], terms);
        filter_across(work);
        add_terms(work, Y, terms, all, to);
    }
}

static void filter(struct work *work)
{
    const struct resample_problem *problem = &work->plan->problem;
    const struct gpu_region *parts = work->tile.parts;
    size_t row_size = work->outputs[X].count * resample_pixel_size(problem);
    size_t size = work->outputs[Y].count * row_size;
    size_t pitch =
        threads_a_row(problem, work->outputs[X].count) * SCALE_SAMPLES * dtype_size(problem->dtype);
    rows_pack_arguments arguments = {(uint)size, (uint)row_size, (uint)pitch};

    filter_down(work, parts[pitch == row_size ? PART_OUT : PART_PADDED]);
    if (pitch != row_size)
        gpu_launch(work->queue, &(struct gpu_launch){"rows_pack",
                                                     size_div_up(size, sizeof(uint32_t)),
                                                     &arguments,
                                                     sizeof arguments,
                                                     {parts[PART_PADDED], parts[PART_OUT]}});
}

static void do_tile(struct work *work)
{
    const struct resample_problem *problem = &work->plan->problem;
    struct span rows = {work->outputs[Y].first - work->job->first, work->outputs[Y].count};

    (problem->filter == FILTER_NEAREST ? pick_nearest : filter)(work);
    gpu_read_window(work->queue, work->tile.parts[PART_OUT], work->job->out,
                    (struct gpu_window){rows, work->outputs[X], problem->x.outputs,
                                        resample_pixel_size(problem)});
}

/* Terms are cut between chains, so the bits do not depend on the memory. */
static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct work *work = context;
    const struct gpu_plan *plan = work->plan;
    struct span columns = {0, plan->problem.x.outputs};
    struct span rows = {work->job->first, work->job->rows};
    const size_t *extents = work->tile.extents;

    work->queue = queue;
    work->tile = (struct gpu_tile){
        .extents = {columns.count, rows.count, size_min(plan->taps[X].terms, SCALE_MOST_TERMS),
                    size_min(plan->taps[Y].terms, SCALE_MOST_TERMS)},
        .units = {[TERMS + X] = SCALE_CHAIN, [TERMS + Y] = SCALE_CHAIN},
        .eager = AXES,
    };
    gpu_tile_fit(&work->tile, queue, room, tile_sizes, plan);
    while (gpu_next_part(&work->outputs[Y], rows, extents[OUTPUTS + Y])) {
        while (gpu_next_part(&work->outputs[X], columns, extents[OUTPUTS + X]))
            do_tile(work);
    }
    return 0;
}

static int run(struct op_plan *plan, const void *job, unsigned index)
{
    struct work work = {(const struct gpu_plan *)plan, job};
    struct gpu_queue *queue = gpu_queue_of(plan->device, index);

    if (gpu_taps_use(&work.plan->taps[X], queue) < 0 ||
        gpu_taps_use(&work.plan->taps[Y], queue) < 0)
        return -1;
    return gpu_in_tiles(queue, attempt, &work);
}

const struct implementation scale_gpu = {
    .unsupported = unsupported,
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .run = run,
    .job_size = GPU_JOB_SIZE,
};
