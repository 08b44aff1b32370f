/* The descriptor of the blur. */
#include "op/blur/operation.h"

#include <math.h>
#include <string.h>

#include "device/multi/job_copy.h"
#include "device/select/rates.h"

static double estimate(const struct device *device)
{
    return device_flops(device) / (device_is_gpu(device) ? 16 : 4);
}

static const struct throughput throughputs[] = {{"blur", estimate}, {0}};

/* Each job takes its planes, and a margin on either side that other jobs take too. */
static double bytes_with_margins(const struct gaussian_problem *blur, double bytes)
{
    double planes = (double)blur->lengths[0];
    double job_planes = ceil(DISPATCH_BYTES / bytes * planes);

    return bytes * fmin(job_planes + 6 * blur->sigmas[0], planes) / fmin(job_planes, planes);
}

static struct cost cost_of(const void *problem)
{
    /* The density of a sparse grid is not known. This is typical of motion. */
    const double sparse_share = 1e-3;
    /* For a GPU, the processor sorts what is lit along each axis in turn. */
    const double sorting_seconds = 3 * 100e-9;
    const struct gaussian_problem *blur = &((const struct gaussian *)problem)->problem;
    double elements = (double)blur->channels * (blur->sparse ? sparse_share : 1);
    double taps = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        double length = (double)blur->lengths[axis];

        elements *= length;
        taps += fmin(6 * blur->sigmas[axis] + 1, length);
    }

    double bytes = elements * (double)dtype_size(blur->dtype);
    return (struct cost){
        .arithmetic = 2 * taps * elements,
        .throughput = throughputs,
        .effort = 2 * taps * elements * (blur->dtype == DTYPE_F64 ? 2 : 1),
        .bytes_in = blur->sparse ? 3 * bytes : bytes_with_margins(blur, bytes),
        .bytes_out = blur->sparse ? 3 * bytes : bytes,
        .host_seconds = blur->sparse ? elements * sorting_seconds : 0,
    };
}

/* The copy's ring is just long enough for the job. */
static void copy_dense(const struct gaussian *gaussian, struct gaussian_job *job,
                       struct job_copy *copy)
{
    struct span reach = gaussian_reach(&gaussian->axes[0], job->planes);
    size_t size = gaussian->plane_size;
    unsigned char *ring = job_copy_alloc(copy, reach.count * size);

    for (size_t plane = reach.first; ring && plane < reach.first + reach.count; plane++)
        memcpy(ring + plane % reach.count * size, job->ring + plane % job->ring_planes * size,
               size);
    job->ring = ring;
    job->ring_planes = reach.count;
    job->out = job_copy_output(copy, job->out, job->planes.count * size);
}

static void copy_sparse(struct gaussian_sparse_job *job, struct job_copy *copy)
{
    struct tiles *in = job_copy_alloc(copy, sizeof *in);
    struct tiles *out = job_copy_alloc(copy, sizeof *out);

    if (!in || !out)
        return;
    in->numbers = job_copy_buffer(copy, &job->in->numbers);
    in->values = job_copy_buffer(copy, &job->in->values);
    job_copy_growing_output(copy, &out->numbers, &job->out->numbers);
    job_copy_growing_output(copy, &out->values, &job->out->values);
    job->in = in;
    job->out = out;
}

static void copy_job(const void *problem, void *task, struct job_copy *copy)
{
    struct blur_job *job = task;

    if (job->sparse.in)
        copy_sparse(&job->sparse, copy);
    else
        copy_dense(problem, &job->dense, copy);
}

const struct operation blur_operation = {
    .name = "blur",
    .problem_size = sizeof(struct gaussian),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &blur_cpu,
    .cpu = &blur_cpu,
    .gpu = &blur_gpu,
    .check = &blur_check,
    .task = {sizeof(struct blur_job), copy_job},
    .benchmarks = blur_benchmarks,
};
