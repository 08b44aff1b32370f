/* Products as tmatmul streams them: B is held on the device, and A passes in blocks of rows. */
#include "base/size.h"
#include "kernels/array/convert.h"
#include "op/matmul/bench_operands.h"
#include "op/matmul/matmul_cut.h"

struct matmul_trial {
    struct operands operands;
    struct op_plan *plan;
    struct matmul_cut cut;
};

static void describe(struct trial *trial)
{
    operands_describe(trial);
    trial_use(trial, &matmul_operation, &((struct operands *)trial)->problem);
}

static int make_plan(struct matmul_trial *matmul, const void *b)
{
    struct trial *trial = &matmul->operands.trial;
    const struct matmul_problem *problem = &matmul->operands.problem;
    double began = clock_seconds();

    matmul->plan = op_plan_new(&matmul_operation, trial->device, problem);
    if (!matmul->plan || op_plan_upload(matmul->plan, 0, 0, problem->depth, b) < 0)
        return -1;
    trial->plan_seconds = clock_seconds() - began;
    matmul->cut = matmul_cut_rows(matmul->plan, problem->rows);
    return 0;
}

static int start(struct trial *trial)
{
    struct matmul_trial *matmul = (struct matmul_trial *)trial;
    const struct matmul_problem *problem = &matmul->operands.problem;
    enum dtype operand = gemm_operand_dtype(problem->kind);
    size_t count = problem->depth * problem->columns;
    struct buffer b = {0};

    if (operands_start(trial) < 0 || buffer_prepare(&b, count, dtype_size(operand)) < 0)
        return -1;
    convert(trial->device->host.isa, operand, b.data, problem->b_dtype, matmul->operands.b.data,
            count);

    int status = make_plan(matmul, b.data);
    buffer_free(&b);
    return status;
}

static int multiply_block(struct trial *trial, size_t index, unsigned queue)
{
    const struct matmul_trial *matmul = (struct matmul_trial *)trial;
    const struct operands *operands = &matmul->operands;
    const struct matmul_problem *problem = &operands->problem;
    size_t first = index * matmul->cut.block_rows;
    const struct gemm_job job = {
        .a = operands->a.data + first * (operands->a.size / problem->rows),
        .a_dtype = problem->a_dtype,
        .a_stride = problem->depth,
        .rows = size_min(matmul->cut.block_rows, problem->rows - first),
        .depth = problem->depth,
        .c = operands->c.data + first * (operands->c.size / problem->rows),
    };

    return op_plan_run(matmul->plan, &(struct matmul_job){job, 0, matmul->cut.workers == 1}, queue);
}

static int run(struct trial *trial)
{
    const struct matmul_trial *matmul = (struct matmul_trial *)trial;

    return trial_parallel_for(trial,
                              size_div_up(matmul->operands.problem.rows, matmul->cut.block_rows),
                              matmul->cut.workers, multiply_block);
}

static void stop(struct trial *trial)
{
    struct matmul_trial *matmul = (struct matmul_trial *)trial;

    op_plan_free(matmul->plan);
    operands_stop(trial);
}

static const struct benchmark multiplying = {
    sizeof(struct matmul_trial), TARGET_ANY, describe, start, run, operands_check, stop};

const struct bench_case matmul_benchmarks[] = {
    {"matmul/small", "f32, too small for threads", &multiplying, PRODUCT(F32, 64, 64, 64)},
    {"matmul/tall", "f32, the shape of a stream", &multiplying, PRODUCT(F32, 200000, 128, 128),
     .calibrates = true},
    {"matmul/vector", "f32, a matrix by a vector", &multiplying, PRODUCT(F32, 32768, 1024, 1),
     .calibrates = true},
    {"matmul/short", "f32, a few rows", &multiplying, PRODUCT(F32, 4, 4096, 4096),
     .calibrates = true},
    {"matmul/f32", "f32, square", &multiplying, PRODUCT(F32, 2048, 2048, 2048), .calibrates = true},
    {"matmul/f64", "f64, square", &multiplying, PRODUCT(F64, 1024, 1024, 1024), .calibrates = true},
    {"matmul/f16", "f16 into f32, square", &multiplying, PRODUCT(F16, 1024, 1024, 1024),
     .calibrates = true},
    {"matmul/bf16", "bf16 into f32, square", &multiplying, PRODUCT(BF16, 1024, 1024, 1024)},
    {"matmul/i8", "i8 into i32, square", &multiplying, PRODUCT(I8, 1024, 1024, 1024),
     .calibrates = true},
    {"matmul/i16", "i16 into i64, square", &multiplying, PRODUCT(I16, 256, 256, 256),
     .calibrates = true},
    {0},
};
