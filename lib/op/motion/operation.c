/* Motion on a pool: each device takes a band of every picture, and keeps its earlier frames. */
#include "device/multi/state.h"

struct pooled_plan {
    struct motion_plan plan;
    struct plans *plans;
    size_t band_pixels;
    struct runs later_bands[MULTI_MAX_DEVICES];
};

struct task {
    struct motion_job job;
    struct block *spent; /* may be NULL */
    struct runs *motion;
};

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t band)
{
    const struct pooled_plan *pooled = plans->owner;
    struct motion_problem problem = pooled->plan.problem;

    problem.pixels = size_min(problem.pixels - band * pooled->band_pixels, pooled->band_pixels);
    return ((const struct motion_functions *)table)->create(device, &problem);
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct motion_functions *)table)->destroy(plan);
}

static int run_one(const void *table, void *plan, void *data, unsigned queue)
{
    const struct task *task = data;
    struct block nothing = {0};

    (void)queue;
    return ((const struct motion_functions *)table)
        ->run(plan, &task->job, task->spent ? task->spent : &nothing, task->motion);
}

static size_t others_of(const struct motion_job *job)
{
    if (job->mode == MOTION_BACKGROUND)
        return MOTION_MEDIAN_OF;
    return job->mode == MOTION_THREE ? 2 : 1;
}

static void replicate(const struct plans *plans, void *data, struct job_copy *copy)
{
    struct task *task = data;
    struct motion_job *job = &task->job;
    size_t pixels = ((const struct motion_plan *)plans->owner)->problem.pixels;
    size_t size = pixels * dtype_size(job->dtype);
    struct runs *motion = job_copy_alloc(copy, sizeof *motion);

    if (!motion)
        return;
    job->now = job_copy_input(copy, job->now, size);
    for (size_t i = 0; i < others_of(job); i++)
        job->others[i] = job_copy_input(copy, job->others[i], size);
    job->mask = job_copy_input(copy, job->mask, pixels);
    job_copy_growing_output(copy, &motion->table, &task->motion->table);
    job_copy_growing_output(copy, &motion->values, &task->motion->values);
    task->motion = motion;
    task->spent = NULL;
}

static void release(void *owner)
{
    struct pooled_plan *pooled = owner;

    for (size_t i = 0; i < COUNT_OF(pooled->later_bands); i++)
        runs_free(&pooled->later_bands[i]);
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_motion,
    .cpu_functions = &cpu_motion,
    .takes_whole_device = true,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct task),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
    .release = release,
};

static struct motion_plan *create(struct device *device, const struct motion_problem *problem)
{
    /* Whole blocks, so that the same ones are kept. */
    size_t band_pixels =
        size_round_up(size_div_up(problem->pixels, pool_parts(device->state)), MOTION_BLOCK);
    struct plans *plans = plans_new(device, &operation, size_div_up(problem->pixels, band_pixels));

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device, *problem}, plans, band_pixels};
    return &pooled->plan;
}

static void destroy(struct motion_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static struct motion_job job_from(struct motion_job job, size_t pixel)
{
    size_t offset = pixel * dtype_size(job.dtype);

    job.now = (const char *)job.now + offset;
    for (size_t i = 0; i < others_of(&job); i++)
        job.others[i] = (const char *)job.others[i] + offset;
    job.mask = job.mask ? job.mask + pixel : NULL;
    return job;
}

static int run(struct motion_plan *plan, const struct motion_job *job, struct block *spent,
               struct runs *motion)
{
    struct pooled_plan *pooled = (struct pooled_plan *)plan;
    size_t bands = pooled->plans->parts;
    struct task tasks[MULTI_MAX_DEVICES] = {{*job, spent, motion}};

    for (size_t i = 1; i < bands; i++)
        tasks[i] =
            (struct task){job_from(*job, i * pooled->band_pixels), NULL, &pooled->later_bands[i]};
    if (plans_run(pooled->plans, tasks, bands, 0) < 0)
        return -1;
    block_release(spent);
    for (size_t i = 1; i < bands; i++) {
        runs_shift(tasks[i].motion, i * pooled->band_pixels);
        if (runs_join(motion, tasks[i].motion) < 0)
            return -1;
    }
    return 0;
}

void pooled_motion(struct motion_functions *functions)
{
    *functions = gpu_motion;
    functions->create = create;
    functions->destroy = destroy;
    functions->run = run;
}
