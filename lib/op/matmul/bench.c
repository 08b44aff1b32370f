/* Products of random matrices, with a check of the whole result that costs far less than it. */
#include "device/gpu/gpu.h"
#include "op/bench/trial.h"
#include "op/matmul/freivalds.h"
#include "op/matmul/product.h"

/* A benchmark's struct has this as its first member. Its variant is the enum dtype of A and B. */
struct operands {
    struct trial trial;
    struct matmul_problem problem;
    struct buffer a;
    struct buffer b;
    struct buffer c;
    struct freivalds *freivalds;
};

/* clang-format off */
#define PRODUCT(type, rows, depth, columns) \
    &(const enum dtype){DTYPE_##type}, {.product = {rows, depth, columns}}
/* clang-format on */

static void operands_describe(struct trial *trial)
{
    struct matmul_problem *problem = &((struct operands *)trial)->problem;
    enum dtype dtype = *(const enum dtype *)trial->variant;

    *problem = (struct matmul_problem){
        .kind = product_kind(dtype, dtype),
        .matrices = 1,
        .rows = trial->sizes.product[0],
        .depth = trial->sizes.product[1],
        .columns = trial->sizes.product[2],
        .a_dtype = dtype,
        .b_dtype = dtype,
    };
    double b_size = (double)(problem->depth * problem->columns * dtype_size(dtype));
    trial->work = (struct amounts){
        .flops = matmul_flops(problem),
        .read = (double)(problem->rows * problem->depth * dtype_size(dtype)) + b_size,
        .written = (double)(problem->rows * problem->columns *
                            dtype_size(gemm_result_dtype(problem->kind))),
        .kept = b_size,
    };
    if (dtype_is_float(dtype))
        trial->work.bound = dtype == DTYPE_F64 ? LIMIT_F64 : LIMIT_F32;
    trial_use(trial, &matmul_operation, problem);
}

static int operands_start(struct trial *trial)
{
    struct operands *operands = (struct operands *)trial;
    const struct matmul_problem *problem = &operands->problem;
    size_t depth = problem->depth;

    operands->freivalds = freivalds_new(trial->device->host.isa, problem);
    if (!operands->freivalds ||
        trial_random(trial, &operands->a, problem->a_dtype, problem->rows * depth, 0) < 0 ||
        trial_random(trial, &operands->b, problem->b_dtype, depth * problem->columns, 1) < 0)
        return -1;
    freivalds_add(operands->freivalds, 0, (struct span){0, depth}, problem->b_dtype,
                  operands->b.data);
    return trial_result(&operands->c, problem->rows * problem->columns,
                        dtype_size(gemm_result_dtype(problem->kind)));
}

static struct gemm_job job_of(const struct operands *operands, size_t top, size_t most)
{
    const struct matmul_problem *problem = &operands->problem;
    const struct gemm_job whole = {.a = operands->a.data,
                                   .a_dtype = problem->a_dtype,
                                   .a_stride = problem->depth,
                                   .rows = problem->rows,
                                   .depth = problem->depth,
                                   .c = operands->c.data};

    return matmul_job_rows(problem, whole, top, most);
}

static int operands_check(struct trial *trial)
{
    struct operands *operands = (struct operands *)trial;
    const struct matmul_problem *problem = &operands->problem;

    for (size_t top = 0; top < problem->rows; top += FREIVALDS_ROWS) {
        struct gemm_job rows = job_of(operands, top, FREIVALDS_ROWS);
        struct span wrong = freivalds_suspects(operands->freivalds, 0, &rows);

        if (wrong.count > 0)
            return fail_wrong("found the wrong checksum in row %zu", top + wrong.first);
    }
    trial_poison(&operands->c);
    return 0;
}

static void operands_stop(struct trial *trial)
{
    struct operands *operands = (struct operands *)trial;

    buffer_free(&operands->a);
    buffer_free(&operands->b);
    buffer_free(&operands->c);
    freivalds_free(operands->freivalds);
}

/* As tmatmul streams them: B is held on the device, and A passes in blocks of rows. */
struct matmul_trial {
    struct operands operands;
    struct op_plan *plan;
    struct matmul_cut cut;
};

static int start(struct trial *trial)
{
    struct matmul_trial *matmul = (struct matmul_trial *)trial;
    const struct matmul_problem *problem = &matmul->operands.problem;

    if (operands_start(trial) < 0)
        return -1;

    double began = clock_seconds();
    matmul->plan = op_plan_new(&matmul_operation, trial->device, problem);
    if (!matmul->plan ||
        op_plan_upload(matmul->plan, 0, 0, problem->depth, matmul->operands.b.data) < 0)
        return -1;
    trial->plan_seconds = clock_seconds() - began;
    matmul->cut = matmul_cut_rows(matmul->plan, problem->rows);
    return 0;
}

static int multiply_block(struct trial *trial, size_t index, unsigned queue)
{
    const struct matmul_trial *matmul = (struct matmul_trial *)trial;
    size_t rows = matmul->cut.block_rows;
    struct gemm_job job = job_of(&matmul->operands, index * rows, rows);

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
    sizeof(struct matmul_trial), TARGET_ANY, operands_describe, start, run, operands_check, stop};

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

/* With the operands and the result all on a GPU. Under CUDA that is cuBLAS and nothing else. */
struct resident_trial {
    struct operands operands;
    struct gpu_queue *queue;
    struct gpu_product product;
};

static void describe_resident(struct trial *trial)
{
    uint64_t *sides = trial->sizes.product;

    sides[1] = size_round_up(sides[1], GPU_STRIDE_UNIT);
    sides[2] = size_round_up(sides[2], GPU_STRIDE_UNIT);
    operands_describe(trial);
    trial->work.read += trial->work.written;
    trial->work.kept = trial->work.read;
    trial->work.written = 0;
}

static int place(struct resident_trial *resident, struct gpu_matrix *matrix,
                 const struct buffer *data)
{
    struct gpu_buffer *buffer = gpu_buffer_new(resident->operands.trial.device, data->size);

    if (!buffer)
        return -1;
    matrix->region = (struct gpu_region){buffer, 0, data->size};
    gpu_write(resident->queue, matrix->region, data->data);
    return gpu_finish(resident->queue);
}

static int start_resident(struct trial *trial)
{
    struct resident_trial *resident = (struct resident_trial *)trial;
    const struct operands *operands = &resident->operands;
    const struct matmul_problem *problem = &operands->problem;
    struct gpu_product *product = &resident->product;

    resident->queue = gpu_queue_of(trial->device, 0);
    *product = (struct gpu_product){
        .a = {.dtype = problem->a_dtype, .stride = problem->depth},
        .b = {.dtype = problem->b_dtype, .stride = problem->columns},
        .c = {.dtype = gemm_result_dtype(problem->kind), .stride = problem->columns},
        .rows = problem->rows,
        .depth = problem->depth,
        .columns = problem->columns,
    };
    if (operands_start(trial) < 0 || place(resident, &product->a, &operands->a) < 0 ||
        place(resident, &product->b, &operands->b) < 0)
        return -1;
    return place(resident, &product->c, &operands->c);
}

static int run_resident(struct trial *trial)
{
    struct resident_trial *resident = (struct resident_trial *)trial;

    gpu_multiply(resident->queue, &resident->product);
    return gpu_finish(resident->queue);
}

static int check_resident(struct trial *trial)
{
    struct resident_trial *resident = (struct resident_trial *)trial;

    gpu_read(resident->queue, resident->product.c.region, resident->operands.c.data);
    gpu_zero(resident->queue, resident->product.c.region);
    return gpu_finish(resident->queue) < 0 ? -1 : operands_check(trial);
}

static void stop_resident(struct trial *trial)
{
    const struct gpu_product *product = &((struct resident_trial *)trial)->product;

    gpu_buffer_free(product->a.region.buffer);
    gpu_buffer_free(product->b.region.buffer);
    gpu_buffer_free(product->c.region.buffer);
    operands_stop(trial);
}

static const struct benchmark residing = {sizeof(struct resident_trial),
                                          TARGET_GPU,
                                          describe_resident,
                                          start_resident,
                                          run_resident,
                                          check_resident,
                                          stop_resident};

const struct bench_case matmul_resident_benchmarks[] = {
    {"resident/f32", "a product of f32 within a GPU", &residing, PRODUCT(F32, 2048, 2048, 2048)},
    {"resident/f64", "a product of f64 within a GPU", &residing, PRODUCT(F64, 1024, 1024, 1024)},
    {"resident/f16", "a product of f16 within a GPU", &residing, PRODUCT(F16, 1024, 1024, 1024)},
    {"resident/i8", "a product of i8 within a GPU", &residing, PRODUCT(I8, 1024, 1024, 1024)},
    {0},
};
