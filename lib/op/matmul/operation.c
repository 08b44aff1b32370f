/* The descriptor of the product. With several devices, each holds all of B and takes rows of A. */
#include "op/matmul/operation.h"

#include "base/size.h"
#include "device/multi/job_copy.h"
#include "device/multi/multi_device.h"

/* With fewer rows in a task, a device would spend its time reading B. */
enum {
    LEAST_ROWS = 128
};

struct task {
    struct matmul_job job;
    size_t c_size;
};

static struct resident_data layout_of_b(const void *problem)
{
    const struct matmul_problem *product = problem;
    size_t size = dtype_size(product->b_dtype);

    if (product->b_transposed)
        return (struct resident_data){product->matrices, product->columns, product->depth * size};
    return (struct resident_data){product->matrices, product->depth, product->columns * size};
}

/* A job that is alone is cut by rows, so that every device has a share. */
static int split_job(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct matmul_problem *problem = plan->problem;
    const struct matmul_job *job = data;
    const struct gemm_job *gemm = &job->gemm;
    size_t c_row_size = problem->columns * dtype_size(gemm_result_dtype(problem->kind));
    size_t count =
        job->alone ? size_clamp(gemm->rows / LEAST_ROWS, 1, multi_width(plan->device)) : 1;
    struct task tasks[MULTI_MAX_DEVICES];

    for (size_t i = 0; i < count; i++) {
        size_t top = gemm->rows * i / count;
        size_t rows = gemm->rows * (i + 1) / count - top;
        struct task *task = &tasks[i];

        *task = (struct task){*job, rows * c_row_size};
        task->job.alone = job->alone && count == 1 && !multi_races(plan->device);
        task->job.gemm = matmul_job_rows(problem, *gemm, top, rows);
    }
    return multi_plan_run(plan, tasks, count, queue);
}

static void copy_task(const void *problem, void *data, struct job_copy *copy)
{
    struct task *task = data;
    struct gemm_job *gemm = &task->job.gemm;
    size_t lines = gemm->a_transposed ? gemm->depth : gemm->rows;
    size_t length = gemm->a_transposed ? gemm->rows : gemm->depth;

    (void)problem;
    gemm->a = job_copy_input(copy, gemm->a,
                             ((lines - 1) * gemm->a_stride + length) * dtype_size(gemm->a_dtype));
    gemm->c = job_copy_output(copy, gemm->c, task->c_size);
}

const struct operation matmul_operation = {
    .name = "matmul",
    .problem_size = sizeof(struct matmul_problem),
    .cost = matmul_cost,
    .throughputs = matmul_throughputs,
    .resident = layout_of_b,
    .ref = &matmul_ref,
    .cpu = &matmul_cpu,
    .blas = &matmul_blas,
    .gpu = &matmul_gpu,
    .check = &matmul_check,
    .task = {sizeof(struct task), copy_task, split_job},
    .benchmarks = matmul_benchmarks,
};
