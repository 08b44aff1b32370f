/* The descriptor of scaling. */
#include "op/scale/operation.h"

#include "device/check/sample.h"
#include "device/multi/job_copy.h"
#include "device/select/rates.h"

static double estimate(const struct device *device)
{
    return device_flops(device) / (device_is_gpu(device) ? 16 : 2);
}

static const struct throughput throughputs[] = {{"scale", estimate}, {0}};

static double taps_along(enum filter filter, const struct resample_axis *axis)
{
    struct span middle = {axis->outputs / 2, 1};

    return (double)resample_reach(filter, axis, middle).count;
}

static struct cost cost_of(const void *problem)
{
    const struct resample_problem *scaling = problem;
    const struct resample_axis *x = &scaling->x;
    const struct resample_axis *y = &scaling->y;
    double pixel_size = (double)resample_pixel_size(scaling);
    double pixels = (double)x->outputs * (double)y->outputs;
    double terms = (double)x->outputs * (double)y->inputs * taps_along(scaling->filter, x) +
                   pixels * taps_along(scaling->filter, y);
    double arithmetic =
        2 * scaling->channels * (scaling->filter == FILTER_NEAREST ? pixels : terms);

    return (struct cost){
        .arithmetic = arithmetic,
        .throughput = throughputs,
        .effort = arithmetic * (scaling->dtype == DTYPE_U8 ? 1 : 2),
        .bytes_in = (double)x->inputs * (double)y->inputs * pixel_size,
        .bytes_out = pixels * pixel_size,
    };
}

static void copy_job(const void *problem, void *task, struct job_copy *copy)
{
    const struct resample_problem *scaling = problem;
    struct resample_job *job = task;
    size_t pixel_size = resample_pixel_size(scaling);
    struct span rows =
        resample_reach(scaling->filter, &scaling->y, (struct span){job->first, job->rows});

    job->in = job_copy_rows(copy, job->in, scaling->x.inputs * pixel_size, rows);
    job->out = job_copy_output(copy, job->out, job->rows * scaling->x.outputs * pixel_size);
}

static int compare_rows(struct check *check, const void *data, struct span rows, unsigned queue)
{
    const struct resample_problem *scaling = check->plan.problem;
    const struct resample_job *job = data;
    size_t row_size = scaling->x.outputs * resample_pixel_size(scaling);
    struct buffer *expected = &check->scratch[queue];

    if (buffer_prepare(expected, rows.count, row_size) < 0)
        return -1;

    const struct resample_job piece = {job->in, expected->data, job->first + rows.first,
                                       rows.count};
    if (check_run_on_processor(check, &piece, queue) < 0)
        return -1;
    return sample_compare(check, scaling->dtype, (const char *)job->out + rows.first * row_size,
                          expected->data, expected->size);
}

static int run_checked(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct resample_problem *scaling = plan->problem;
    const struct resample_job *job = data;
    const struct sample_space rows = {
        .length = job->rows,
        .margin = taps_along(scaling->filter, &scaling->y) / scaling->y.step,
        .share = (double)job->rows / (double)scaling->y.outputs,
        .compare = compare_rows,
    };

    return sample_run((struct check *)plan, job, queue, rows);
}

static const struct implementation scale_check = {.run = run_checked};

const struct operation scale_operation = {
    .name = "scale",
    .problem_size = sizeof(struct resample_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &scale_ref,
    .cpu = &scale_cpu,
    .gpu = &scale_gpu,
    .check = &scale_check,
    .task = {sizeof(struct resample_job), copy_job},
    .benchmarks = scale_benchmarks,
};
