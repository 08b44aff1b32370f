/* Products whose operands and result stay on a GPU. Under CUDA that is cuBLAS and nothing else. */
#include "base/size.h"
#include "cmd/tbench/catalog.h"
#include "device/gpu/gpu.h"
#include "op/matmul/bench_operands.h"

enum {
    STRIDE_UNIT = 16
};

struct resident_trial {
    struct operands operands;
    struct gpu_queue *queue;
    struct gpu_product product;
};

static void describe(struct trial *trial)
{
    uint64_t *sides = trial->sizes.product;

    sides[1] = size_round_up(sides[1], STRIDE_UNIT);
    sides[2] = size_round_up(sides[2], STRIDE_UNIT);
    operands_describe(trial);
    trial->work.read += trial->work.written;
    trial->work.kept = trial->work.read;
    trial->work.written = 0;
    trial_use(trial, &matmul_operation, &((struct operands *)trial)->problem);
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

static int start(struct trial *trial)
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

static int run(struct trial *trial)
{
    struct resident_trial *resident = (struct resident_trial *)trial;

    gpu_multiply(resident->queue, &resident->product);
    return gpu_finish(resident->queue);
}

static int check(struct trial *trial)
{
    struct resident_trial *resident = (struct resident_trial *)trial;

    gpu_read(resident->queue, resident->product.c.region, resident->operands.c.data);
    gpu_zero(resident->queue, resident->product.c.region);
    return gpu_finish(resident->queue) < 0 ? -1 : operands_check(trial);
}

static void stop(struct trial *trial)
{
    const struct gpu_product *product = &((struct resident_trial *)trial)->product;

    gpu_buffer_free(product->a.region.buffer);
    gpu_buffer_free(product->b.region.buffer);
    gpu_buffer_free(product->c.region.buffer);
    operands_stop(trial);
}

static const struct benchmark residing = {
    sizeof(struct resident_trial), TARGET_GPU, describe, start, run, check, stop};

const struct bench_case resident_cases[] = {
    {"resident/f32", "a product of f32 within a GPU", &residing, PRODUCT(F32, 2048, 2048, 2048)},
    {"resident/f64", "a product of f64 within a GPU", &residing, PRODUCT(F64, 1024, 1024, 1024)},
    {"resident/f16", "a product of f16 within a GPU", &residing, PRODUCT(F16, 1024, 1024, 1024)},
    {"resident/i8", "a product of i8 within a GPU", &residing, PRODUCT(I8, 1024, 1024, 1024)},
    {0},
};
