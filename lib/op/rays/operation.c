/* Voxels by rays on a pool: see slabs.h. */
#include "op/voxel/slabs.h"

struct pooled_plan {
    struct rays_plan plan;
    struct plans *plans;
    struct runs kept[MULTI_MAX_DEVICES];
};

struct task {
    struct rays_job job;
    struct runs *kept;
    bool direct;
    uint64_t passed; /* the voxels below this were passed on, maybe by a device that then failed */
};

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t slab)
{
    struct rays_problem problem = ((const struct rays_plan *)plans->owner)->problem;

    problem.grid = slab_grid(&problem.grid, slab, plans->parts);
    return ((const struct rays_functions *)table)->create(device, &problem);
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct rays_functions *)table)->destroy(plan);
}

/* Replaces `later` with the voxels from `first` on. */
static int cut_runs(const struct runs *voxels, uint64_t first, struct runs *later)
{
    const struct run *table = runs_table(voxels);
    const float *values = (const void *)voxels->values.data;

    runs_clear(later);
    for (const struct run *run = table; run < table + runs_count(voxels); run++) {
        uint64_t skipped = size_clamp(first, run->offset, run->offset + run->length) - run->offset;

        if (skipped < run->length &&
            runs_append(later, run->offset + skipped, run->length - skipped, values + skipped,
                        sizeof *values) < 0)
            return -1;
        values += run->length;
    }
    return 0;
}

static int take(void *context, const struct runs *voxels)
{
    struct task *task = context;

    if (!task->direct)
        return runs_join(task->kept, voxels);
    if (runs_count(voxels) > 0 && runs_table(voxels)->offset < task->passed) {
        if (cut_runs(voxels, task->passed, task->kept) < 0)
            return -1;
        voxels = task->kept;
    }
    if (runs_count(voxels) == 0)
        return 0;

    const struct run *last = &runs_table(voxels)[runs_count(voxels) - 1];
    task->passed = last->offset + last->length;
    return task->job.emit(task->job.context, voxels);
}

static int run_one(const void *table, void *plan, void *data, unsigned queue)
{
    struct task *task = data;
    struct rays_job job = task->job;

    (void)queue;
    job.emit = take;
    job.context = task;
    runs_clear(task->kept);
    return ((const struct rays_functions *)table)->run(plan, &job);
}

static void replicate(const struct plans *plans, void *data, struct job_copy *copy)
{
    struct task *task = data;
    struct runs *kept = job_copy_alloc(copy, sizeof *kept);

    (void)plans;
    if (!kept)
        return;
    task->job.views = copy_views(copy, task->job.views, task->job.count);
    job_copy_growing_output(copy, &kept->table, &task->kept->table);
    job_copy_growing_output(copy, &kept->values, &task->kept->values);
    task->kept = kept;
}

static void release(void *owner)
{
    struct pooled_plan *pooled = owner;

    for (size_t i = 0; i < COUNT_OF(pooled->kept); i++)
        runs_free(&pooled->kept[i]);
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_rays,
    .cpu_functions = &cpu_rays,
    .takes_whole_device = true,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct task),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
    .release = release,
};

static struct rays_plan *create(struct device *device, const struct rays_problem *problem)
{
    struct plans *plans = plans_new(device, &operation, slab_count(device, &problem->grid));

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device, *problem}, plans};
    return &pooled->plan;
}

static void destroy(struct rays_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static int pass_on(const struct rays_job *job, struct runs *kept, uint64_t offset)
{
    runs_shift(kept, offset);
    return runs_count(kept) > 0 ? job->emit(job->context, kept) : 0;
}

static int run(struct rays_plan *plan, const struct rays_job *job)
{
    struct pooled_plan *pooled = (struct pooled_plan *)plan;
    size_t slabs = pooled->plans->parts;
    struct task tasks[MULTI_MAX_DEVICES];

    for (size_t i = 0; i < slabs; i++)
        tasks[i] =
            (struct task){*job, &pooled->kept[i], i == 0 && !multi_races(pooled->plans->multi)};
    if (plans_run(pooled->plans, tasks, slabs, 0) < 0)
        return -1;
    for (size_t i = 0; i < slabs; i++) {
        if (!tasks[i].direct &&
            pass_on(job, tasks[i].kept, slab_offset(&plan->problem.grid, i, slabs)) < 0)
            return -1;
    }
    return 0;
}

void pooled_rays(struct rays_functions *functions)
{
    *functions = gpu_rays;
    functions->create = create;
    functions->destroy = destroy;
    functions->run = run;
}
