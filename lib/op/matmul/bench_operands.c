/* The check is Freivalds's: C x must equal A (B x) for a vector x of random signs. */
#include "op/matmul/bench_operands.h"

#include <math.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/array/random.h"
#include "op/matmul/product.h"

void operands_describe(struct trial *trial)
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
}

int operands_start(struct trial *trial)
{
    struct operands *operands = (struct operands *)trial;
    const struct matmul_problem *problem = &operands->problem;
    size_t depth = problem->depth;

    if (trial_random(trial, &operands->a, problem->a_dtype, problem->rows * depth, 0) < 0 ||
        trial_random(trial, &operands->b, problem->b_dtype, depth * problem->columns, 1) < 0 ||
        buffer_prepare(&operands->scratch, 2 * (depth + problem->columns), sizeof(double)) < 0)
        return -1;
    return trial_result(&operands->c, problem->rows * problem->columns,
                        dtype_size(gemm_result_dtype(problem->kind)));
}

struct matrix {
    const unsigned char *data;
    enum dtype dtype;
    size_t columns;
};

static double row_times(enum isa isa, struct matrix matrix, size_t row, const double *vector,
                        double *scratch)
{
    double sum = 0;

    convert(isa, DTYPE_F64, scratch, matrix.dtype,
            matrix.data + row * matrix.columns * dtype_size(matrix.dtype), matrix.columns);
    for (size_t i = 0; i < matrix.columns; i++)
        sum += scratch[i] * vector[i];
    return sum;
}

/* Floats may be off by a share of the size of such a sum. That of f32 is too small for TF32 to
 * pass. Tensor cores round their sums towards zero. */
static double tolerance_of(const struct matmul_problem *problem)
{
    double size = sqrt((double)problem->depth * (double)problem->columns) / 3;

    if (!dtype_is_float(problem->a_dtype))
        return 0;
    return size * (problem->kind == GEMM_F64 ? 1e-12 : problem->a_dtype == DTYPE_F32 ? 1e-4 : 2e-3);
}

int operands_check(struct trial *trial)
{
    struct operands *operands = (struct operands *)trial;
    const struct matmul_problem *problem = &operands->problem;
    const struct matrix a = {operands->a.data, problem->a_dtype, problem->depth};
    const struct matrix b = {operands->b.data, problem->b_dtype, problem->columns};
    const struct matrix c = {operands->c.data, gemm_result_dtype(problem->kind), problem->columns};
    enum isa isa = trial->device->host.isa;
    double *x = (void *)operands->scratch.data;
    double *b_x = x + problem->columns;
    double *scratch = b_x + problem->depth;

    for (size_t i = 0; i < problem->columns; i++)
        x[i] = random_bits(0, i) & 1 ? 1 : -1;
    for (size_t i = 0; i < problem->depth; i++)
        b_x[i] = row_times(isa, b, i, x, scratch);
    for (size_t row = 0; row < problem->rows; row++) {
        double found = row_times(isa, c, row, x, scratch);
        double expected = row_times(isa, a, row, b_x, scratch);

        if (!(fabs(found - expected) <= tolerance_of(problem)))
            return fail_wrong("found %.9g as a sum over row %zu, expected %.9g", found, row,
                              expected);
    }
    trial_poison(&operands->c);
    return 0;
}

void operands_stop(struct trial *trial)
{
    struct operands *operands = (struct operands *)trial;

    buffer_free(&operands->a);
    buffer_free(&operands->b);
    buffer_free(&operands->c);
    buffer_free(&operands->scratch);
}
