/* Scaling on a pool: a task is a job. */
#include "device/multi/state.h"

struct pooled_plan {
    struct scaling_plan plan;
    struct plans *plans;
    struct resample_problem problem;
};

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t part)
{
    const struct pooled_plan *pooled = plans->owner;

    (void)part;
    return ((const struct scaling_functions *)table)->create(device, &pooled->problem);
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct scaling_functions *)table)->destroy(plan);
}

static int run_one(const void *table, void *plan, void *task, unsigned queue)
{
    return ((const struct scaling_functions *)table)->run(plan, task, queue);
}

static void replicate(const struct plans *plans, void *task, struct job_copy *copy)
{
    const struct resample_problem *problem = &((const struct pooled_plan *)plans->owner)->problem;
    struct resample_job *job = task;
    size_t pixel_size = resample_pixel_size(problem);
    struct span rows =
        resample_reach(problem->filter, &problem->y, (struct span){job->first, job->rows});

    job->in = job_copy_rows(copy, job->in, problem->x.inputs * pixel_size, rows);
    job->out = job_copy_output(copy, job->out, job->rows * problem->x.outputs * pixel_size);
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_scaling,
    .cpu_functions = &cpu_scaling,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct resample_job),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
};

static struct scaling_plan *create(struct device *device, const struct resample_problem *problem)
{
    struct plans *plans = plans_new(device, &operation, 1);

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device}, plans, *problem};
    return &pooled->plan;
}

static void destroy(struct scaling_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static int run(const struct scaling_plan *plan, const struct resample_job *job, unsigned queue)
{
    struct resample_job task = *job;

    return plans_run(((const struct pooled_plan *)plan)->plans, &task, 1, queue);
}

void pooled_scaling(struct scaling_functions *functions)
{
    *functions = gpu_scaling;
    functions->create = create;
    functions->destroy = destroy;
    functions->run = run;
}
