/* Products by OpenBLAS, which packs B again at every call. */
#include <limits.h>

#include "device/host/blas.h"
#include "kernels/array/convert.h"
#include "op/matmul/host.h"

enum {
    EFFICIENT_ROWS = 1024,
    COLUMN_UNIT = 16
};

static const char *unsupported(const void *problem)
{
    const struct matmul_problem *product = problem;

    if (product->kind != GEMM_F32 && product->kind != GEMM_F64)
        return "BLAS has no integer products";
    if (product->depth > INT_MAX || product->columns > INT_MAX)
        return "BLAS takes sizes below 2^31";
    return NULL;
}

static int init(struct op_plan *plan)
{
    return host_init_plain(plan) < 0 ? -1 : blas_check_room(plan->device->queues);
}

/* `job` has A in the operand type. */
static void call_gemm(const struct host_part *part, const struct gemm_job *job)
{
    const struct matmul_problem *problem = part->plan->problem;
    const struct blas *blas = part->plan->plan.device->state;
    size_t ldb = problem->b_transposed ? problem->depth : problem->columns;
    size_t b_at =
        problem->b_transposed ? part->left * ldb + job->first : job->first * ldb + part->left;
    int transpose_a = job->a_transposed ? CBLAS_TRANS : CBLAS_NO_TRANS;
    int transpose_b = problem->b_transposed ? CBLAS_TRANS : CBLAS_NO_TRANS;
    int m = (int)job->rows;
    int n = (int)(part->right - part->left);
    int k = (int)job->depth;

    if (problem->kind == GEMM_F32)
        blas->sgemm(CBLAS_ROW_MAJOR, transpose_a, transpose_b, m, n, k, 1, job->a,
                    (int)job->a_stride, (const float *)part->b + b_at, (int)ldb,
                    job->accumulate ? 1 : 0, (float *)job->c + part->left, (int)problem->columns);
    else
        blas->dgemm(CBLAS_ROW_MAJOR, transpose_a, transpose_b, m, n, k, 1, job->a,
                    (int)job->a_stride, (const double *)part->b + b_at, (int)ldb,
                    job->accumulate ? 1 : 0, (double *)job->c + part->left, (int)problem->columns);
}

static int multiply(const struct host_part *part)
{
    const struct op_plan *plan = &part->plan->plan;
    enum dtype operand = gemm_operand_dtype(part->plan->problem->kind);
    struct gemm_job job = part->job;
    size_t lines = job.a_transposed ? job.depth : job.rows;
    size_t length = job.a_transposed ? job.rows : job.depth;

    if (job.rows > INT_MAX || job.a_stride > INT_MAX)
        return fail("BLAS takes sizes below 2^31");
    if (job.a_dtype != operand) {
        if (buffer_prepare(part->scratch, lines * length, dtype_size(operand)) < 0)
            return -1;
        for (size_t line = 0; line < lines; line++)
            convert(plan->device->host.isa, operand,
                    part->scratch->data + line * length * dtype_size(operand), job.a_dtype,
                    (const char *)job.a + line * job.a_stride * dtype_size(job.a_dtype), length);
        job.a = part->scratch->data;
        job.a_stride = length;
    }
    call_gemm(part, &job);
    return 0;
}

static int run(struct op_plan *plan, const void *job, unsigned queue)
{
    return host_run(plan, job, queue, COLUMN_UNIT, multiply);
}

const struct implementation matmul_blas = {
    .unsupported = unsupported,
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .release = host_plan_release,
    .upload = host_upload_plain,
    .run = run,
    .efficient_rows = EFFICIENT_ROWS,
};
