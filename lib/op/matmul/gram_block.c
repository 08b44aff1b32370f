#include "op/matmul/gram_block.h"

#include <string.h>

#include "kernels/matmul/gram.h"
#include "op/matmul/product.h"
#include "stream/stored_payload.h"

struct matmul_problem gram_problem(enum dtype dtype, size_t depth, size_t width, bool reduced)
{
    return (struct matmul_problem){
        .kind = product_kind(dtype, dtype),
        .matrices = 1,
        .depth = depth,
        .columns = width,
        .rows = width,
        .a_dtype = dtype,
        .b_dtype = dtype,
        .reduced = reduced,
    };
}

bool gram_uses_symmetry(const struct device *device, enum gemm_kind kind)
{
    return device->backend == &backend_cpu && dtype_is_float(gemm_operand_dtype(kind));
}

static size_t count_groups(const struct matmul_problem *problem)
{
    return size_div_up(problem->columns, gram_group_width(problem->kind));
}

size_t gram_block_parts(const struct matmul_problem *problem)
{
    return count_groups(problem) * count_groups(problem) / 2;
}

struct triangle {
    struct gram_job job;
    struct buffer *scratch;
    size_t groups;
};

static int run_part(const struct triangle *triangle, struct span rows, size_t left, unsigned worker)
{
    struct buffer *scratch = &triangle->scratch[worker];

    if (scratch->size == 0) {
        if (buffer_prepare(scratch, GRAM_SCRATCH_SIZE, 1) < 0)
            return -1;
        memset(scratch->data, 0, scratch->size);
    }
    gram_part(&triangle->job, rows, left, scratch->data);
    return 0;
}

static int run_square(void *context, size_t index, unsigned worker)
{
    const struct triangle *triangle = context;
    size_t side = gram_group_width(triangle->job.kind);
    size_t top = index / triangle->groups * side;
    size_t left = index % triangle->groups * side;

    return top <= left ? run_part(triangle, (struct span){top, side}, left, worker) : 0;
}

static int run_triangle(const struct host *host, struct gram_block *block)
{
    const struct matmul_problem *problem = &block->problem;
    size_t width = problem->columns;
    struct gemm_kernel kernels[GEMM_KINDS];

    gemm_kernels(host->isa, kernels);
    block->stride = gram_stride(&kernels[problem->kind], width);
    if (buffer_prepare(block->c, block->stride,
                       block->stride * dtype_size(gemm_result_dtype(problem->kind))) < 0)
        return -1;

    struct triangle triangle = {
        {host->isa, problem->kind, kernels[problem->kind], block->x, problem->a_dtype,
         problem->depth, width, block->c->data},
        block->scratch,
        count_groups(problem),
    };
    if (block->alone && pool_threads(host->pool) > 1)
        return pool_run(host->pool, triangle.groups * triangle.groups, run_square, &triangle);
    for (size_t left = 0; left < width; left += gram_group_width(problem->kind)) {
        if (run_part(&triangle, (struct span){0, width}, left, block->worker) < 0)
            return -1;
    }
    return 0;
}

/* The block is the resident B of a plan of its own, and also the transposed A. */
static int run_product(struct device *device, struct gram_block *block)
{
    struct matmul_problem problem = block->problem;
    size_t width = problem.columns;
    size_t size = problem.depth * width * dtype_size(problem.b_dtype);
    const struct stored_payload borrowed = {size, {(unsigned char *)block->x, size}};

    problem.b = &borrowed;
    block->stride = width;
    if (buffer_prepare(block->c, width, width * dtype_size(gemm_result_dtype(problem.kind))) < 0)
        return -1;

    const struct matmul_job job = {
        .gemm = {.a = block->x,
                 .a_dtype = problem.a_dtype,
                 .a_stride = width,
                 .a_transposed = true,
                 .rows = width,
                 .depth = problem.depth,
                 .c = block->c->data},
        .alone = true,
    };
    struct op_plan *plan = op_plan_new(&matmul_operation, device, &problem);
    int status = plan && op_plan_upload(plan, 0, 0, problem.depth, block->x) == 0
                     ? op_plan_run(plan, &job, 0)
                     : -1;
    op_plan_free(plan);
    return status;
}

int gram_block_run(struct device *device, struct gram_block *block)
{
    return gram_uses_symmetry(device, block->problem.kind) ? run_triangle(&device->host, block)
                                                           : run_product(device, block);
}
