/* Voxels by views on a pool: see slabs.h. */
#include "op/voxel/slabs.h"

struct pooled_plan {
    struct views_plan plan;
    struct plans *plans;
    struct buffer kept[MULTI_MAX_DEVICES];
};

struct task {
    struct views_job job;
    struct buffer *kept;
    bool direct;
    uint64_t passed; /* the voxels below this were passed on, maybe by a device that then failed */
};

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t slab)
{
    struct views_problem problem = ((const struct views_plan *)plans->owner)->problem;

    problem.grid = slab_grid(&problem.grid, slab, plans->parts);
    return ((const struct views_functions *)table)->create(device, &problem);
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct views_functions *)table)->destroy(plan);
}

static int take(void *context, const struct lit_voxel *voxels, size_t count)
{
    struct task *task = context;

    if (!task->direct)
        return buffer_append(task->kept, voxels, count * sizeof *voxels);
    for (; count > 0 && voxels->offset < task->passed; count--)
        voxels++;
    if (count == 0)
        return 0;
    task->passed = voxels[count - 1].offset + 1;
    return task->job.emit(task->job.context, voxels, count);
}

static int run_one(const void *table, void *plan, void *data, unsigned queue)
{
    struct task *task = data;
    struct views_job job = task->job;

    (void)queue;
    job.emit = take;
    job.context = task;
    task->kept->size = 0;
    return ((const struct views_functions *)table)->run(plan, &job);
}

static void replicate(const struct plans *plans, void *data, struct job_copy *copy)
{
    struct task *task = data;
    struct buffer *kept = job_copy_alloc(copy, sizeof *kept);

    (void)plans;
    if (!kept)
        return;
    task->job.views = copy_views(copy, task->job.views, task->job.count);
    job_copy_growing_output(copy, kept, task->kept);
    task->kept = kept;
}

static void release(void *owner)
{
    struct pooled_plan *pooled = owner;

    for (size_t i = 0; i < COUNT_OF(pooled->kept); i++)
        buffer_free(&pooled->kept[i]);
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_views,
    .cpu_functions = &cpu_views,
    .takes_whole_device = true,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct task),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
    .release = release,
};

static struct views_plan *create(struct device *device, const struct views_problem *problem)
{
    struct plans *plans = plans_new(device, &operation, slab_count(device, &problem->grid));

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device, *problem}, plans};
    return &pooled->plan;
}

static void destroy(struct views_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static int pass_on(const struct views_job *job, struct buffer *kept, uint64_t offset)
{
    struct lit_voxel *voxels = (void *)kept->data;
    size_t count = kept->size / sizeof *voxels;

    for (size_t i = 0; i < count; i++)
        voxels[i].offset += offset;
    return count > 0 ? job->emit(job->context, voxels, count) : 0;
}

static int run(struct views_plan *plan, const struct views_job *job)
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

void pooled_views(struct views_functions *functions)
{
    *functions = gpu_views;
    functions->create = create;
    functions->destroy = destroy;
    functions->run = run;
}
