/* Blurring on a pool: a task is a job, dense or sparse. */
#include <string.h>

#include "device/multi/state.h"

struct pooled_plan {
    struct blurring_plan plan;
    struct plans *plans;
};

struct task {
    struct gaussian_job dense;
    struct gaussian_sparse_job sparse; /* if it has an input */
};

static const struct gaussian *gaussian_of(const struct plans *plans)
{
    return ((const struct blurring_plan *)plans->owner)->gaussian;
}

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t part)
{
    (void)part;
    return ((const struct blurring_functions *)table)->create(device, gaussian_of(plans));
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct blurring_functions *)table)->destroy(plan);
}

static int run_one(const void *table, void *plan, void *data, unsigned queue)
{
    const struct blurring_functions *functions = table;
    const struct task *task = data;

    return task->sparse.in ? functions->run_sparse(plan, &task->sparse, queue)
                           : functions->run(plan, &task->dense, queue);
}

/* The copy's ring is just long enough for the job. */
static void replicate_dense(const struct gaussian *gaussian, struct gaussian_job *job,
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

static void replicate_sparse(struct gaussian_sparse_job *job, struct job_copy *copy)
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

static void replicate(const struct plans *plans, void *data, struct job_copy *copy)
{
    struct task *task = data;

    if (task->sparse.in)
        replicate_sparse(&task->sparse, copy);
    else
        replicate_dense(gaussian_of(plans), &task->dense, copy);
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_blurring,
    .cpu_functions = &cpu_blurring,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct task),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
};

static struct blurring_plan *create(struct device *device, const struct gaussian *gaussian)
{
    struct plans *plans = plans_new(device, &operation, 1);

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device, gaussian}, plans};
    return &pooled->plan;
}

static void destroy(struct blurring_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static int run(struct blurring_plan *plan, const struct gaussian_job *job, unsigned queue)
{
    return plans_run(((struct pooled_plan *)plan)->plans, &(struct task){.dense = *job}, 1, queue);
}

static int run_sparse(struct blurring_plan *plan, const struct gaussian_sparse_job *job,
                      unsigned queue)
{
    return plans_run(((struct pooled_plan *)plan)->plans, &(struct task){.sparse = *job}, 1, queue);
}

void pooled_blurring(struct blurring_functions *functions)
{
    *functions = gpu_blurring;
    functions->create = create;
    functions->destroy = destroy;
    functions->run = run;
    functions->run_sparse = run_sparse;
}
