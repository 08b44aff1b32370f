/* Colour conversion on a pool: a task is a job. */
#include "base/size.h"
#include "device/multi/state.h"

static size_t row_size(const struct pixel_layout *layout, unsigned plane, size_t width)
{
    struct place place = place_of(layout, plane);

    return size_div_up(width, 1U << place.grid * layout->shift_x) * place.channels *
           dtype_size(layout->dtype);
}

struct pooled_plan {
    struct coloring_plan plan;
    struct plans *plans;
    struct recolor_problem problem;
};

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t part)
{
    const struct pooled_plan *pooled = plans->owner;

    (void)part;
    return ((const struct coloring_functions *)table)->create(device, &pooled->problem);
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct coloring_functions *)table)->destroy(plan);
}

static int run_one(const void *table, void *plan, void *task, unsigned queue)
{
    return ((const struct coloring_functions *)table)->run(plan, task, queue);
}

static void replicate(const struct plans *plans, void *task, struct job_copy *copy)
{
    const struct recolor_problem *problem = &((const struct pooled_plan *)plans->owner)->problem;
    struct recolor_job *job = task;

    for (unsigned plane = 0; plane < problem->in.planes; plane++)
        job->in[plane] =
            job_copy_rows(copy, job->in[plane], row_size(&problem->in, plane, problem->width),
                          recolor_reach(problem, plane, job->rows));
    for (unsigned plane = 0; plane < problem->out.planes; plane++) {
        size_t rows = size_div_up(job->rows.count, 1U << (plane > 0 ? problem->out.shift_y : 0));

        job->out[plane] = job_copy_output(copy, job->out[plane],
                                          rows * row_size(&problem->out, plane, problem->width));
    }
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_coloring,
    .cpu_functions = &cpu_coloring,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct recolor_job),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
};

static struct coloring_plan *create(struct device *device, const struct recolor_problem *problem)
{
    struct plans *plans = plans_new(device, &operation, 1);

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device}, plans, *problem};
    return &pooled->plan;
}

static void destroy(struct coloring_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static int run(const struct coloring_plan *plan, const struct recolor_job *job, unsigned queue)
{
    struct recolor_job task = *job;

    return plans_run(((const struct pooled_plan *)plan)->plans, &task, 1, queue);
}

void pooled_coloring(struct coloring_functions *functions)
{
    *functions = gpu_coloring;
    functions->create = create;
    functions->destroy = destroy;
    functions->run = run;
}
