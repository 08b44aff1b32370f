/* The descriptor of scaling. */
#include "op/scale/operation.h"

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

const struct operation scale_operation = {
    .name = "scale",
    .problem_size = sizeof(struct resample_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &scale_ref,
    .cpu = &scale_cpu,
    .gpu = &scale_gpu,
    .task = {sizeof(struct resample_job), copy_job},
    .benchmarks = scale_benchmarks,
};
