/* Products on a pool. B is kept on the host too, for whichever device comes to need it. */
#include <string.h>

#include "base/size.h"
#include "device/multi/state.h"

/* With fewer rows, a device would spend its time reading B. */
enum {
    LEAST_ROWS = 128
};

struct pooled_plan {
    struct matmul_plan plan;
    struct plans *plans;
    struct buffer b;
    size_t b_rows; /* of a matrix, as stored */
    size_t b_row_size;
};

struct task {
    struct gemm_job job;
    size_t matrix;
    bool alone;
    size_t c_size;
    const void *c_before; /* if the job accumulates: a device that fails may have added to some */
};

static void *create_one(const struct plans *plans, const void *table, struct device *device,
                        size_t part)
{
    const struct matmul_functions *functions = table;
    const struct pooled_plan *pooled = plans->owner;
    struct matmul_plan *plan = functions->create(device, &pooled->plan.problem);

    (void)part;
    for (size_t matrix = 0; plan && matrix < pooled->plan.problem.matrices; matrix++) {
        if (functions->upload(plan, matrix, 0, pooled->b_rows,
                              pooled->b.data + matrix * pooled->b_rows * pooled->b_row_size) < 0) {
            functions->destroy(plan);
            return NULL;
        }
    }
    return plan;
}

static void destroy_one(const void *table, void *plan)
{
    ((const struct matmul_functions *)table)->destroy(plan);
}

static int run_one(const void *table, void *plan, void *data, unsigned queue)
{
    const struct matmul_functions *functions = table;
    const struct task *task = data;

    if (task->c_before)
        memcpy(task->job.c, task->c_before, task->c_size);
    return functions->run(plan, task->matrix, &task->job, queue, task->alone);
}

static void replicate(const struct plans *plans, void *data, struct job_copy *copy)
{
    struct task *task = data;
    struct gemm_job *job = &task->job;
    size_t lines = job->a_transposed ? job->depth : job->rows;
    size_t length = job->a_transposed ? job->rows : job->depth;

    (void)plans;
    job->a = job_copy_input(copy, job->a,
                            ((lines - 1) * job->a_stride + length) * dtype_size(job->a_dtype));
    job->c = job_copy_output(copy, job->c, task->c_size);
    task->c_before = NULL;
}

static void release(void *owner)
{
    struct pooled_plan *pooled = owner;

    buffer_free(&pooled->b);
}

static const struct pooled_operation operation = {
    .gpu_functions = &gpu_matmul,
    .cpu_functions = &cpu_matmul,
    .owner_size = sizeof(struct pooled_plan),
    .task_size = sizeof(struct task),
    .create = create_one,
    .destroy = destroy_one,
    .run = run_one,
    .replicate = replicate,
    .release = release,
};

static struct matmul_plan *create(struct device *device, const struct matmul_problem *problem)
{
    struct plans *plans = plans_new(device, &operation, 1);

    if (!plans)
        return NULL;

    struct pooled_plan *pooled = plans->owner;
    *pooled = (struct pooled_plan){{device, *problem}, plans};
    pooled->b_rows = problem->b_transposed ? problem->columns : problem->depth;
    pooled->b_row_size = (problem->b_transposed ? problem->depth : problem->columns) *
                         dtype_size(gemm_operand_dtype(problem->kind));
    if (buffer_prepare(&pooled->b, problem->matrices * pooled->b_rows, pooled->b_row_size) < 0) {
        plans_free(plans);
        return NULL;
    }
    return &pooled->plan;
}

static void destroy(struct matmul_plan *plan)
{
    plans_free(((struct pooled_plan *)plan)->plans);
}

static int upload(struct matmul_plan *plan, size_t matrix, size_t first, size_t count,
                  const void *rows)
{
    const struct pooled_plan *pooled = (struct pooled_plan *)plan;

    memcpy(pooled->b.data + (matrix * pooled->b_rows + first) * pooled->b_row_size, rows,
           count * pooled->b_row_size);
    return 0;
}

/* A job that is alone is cut by rows, so that every device has a share. */
static int run(struct matmul_plan *plan, size_t matrix, const struct gemm_job *job, unsigned queue,
               bool alone)
{
    struct plans *plans = ((struct pooled_plan *)plan)->plans;
    size_t c_row_size = plan->problem.columns * dtype_size(gemm_result_dtype(plan->problem.kind));
    size_t a_row_step = (job->a_transposed ? 1 : job->a_stride) * dtype_size(job->a_dtype);
    size_t count = alone ? size_clamp(job->rows / LEAST_ROWS, 1, pool_parts(plans->multi)) : 1;
    struct task tasks[MULTI_MAX_DEVICES];
    struct buffer before = {0};

    if (job->accumulate && buffer_append(&before, job->c, job->rows * c_row_size) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        size_t top = job->rows * i / count;
        struct task *task = &tasks[i];

        *task = (struct task){*job, matrix, alone && count == 1 && !multi_races(plans->multi)};
        task->job.rows = job->rows * (i + 1) / count - top;
        task->job.a = (const char *)job->a + top * a_row_step;
        task->job.c = (char *)job->c + top * c_row_size;
        task->c_size = task->job.rows * c_row_size;
        task->c_before = job->accumulate ? before.data + top * c_row_size : NULL;
    }

    int status = plans_run(plans, tasks, count, queue);
    buffer_free(&before);
    return status;
}

void pooled_matmul(struct matmul_functions *functions)
{
    *functions = gpu_matmul;
    functions->create = create;
    functions->destroy = destroy;
    functions->upload = upload;
    functions->run = run;
}
