/* Products by the definition, one sum at a time. */
#include "kernels/array/convert.h"
#include "op/matmul/host.h"

static int multiply(const struct host_part *part)
{
    const struct matmul_problem *problem = part->plan->problem;
    const struct gemm_job *job = &part->job;
    enum dtype operand = gemm_operand_dtype(problem->kind);
    size_t size = dtype_size(operand);
    size_t result_size = dtype_size(gemm_result_dtype(problem->kind));
    size_t a_row_step = job->a_transposed ? 1 : job->a_stride;
    size_t a_term_step = job->a_transposed ? job->a_stride : 1;
    size_t b_term_step = problem->b_transposed ? 1 : problem->columns;
    size_t b_column_step = problem->b_transposed ? problem->depth : 1;
    struct gemm_kernel kernels[GEMM_KINDS];

    /* Terms are fused if this ISA's kernels fuse them, so that `cpu` must give the same bits. */
    gemm_kernels(part->plan->plan.device->host.isa, kernels);
    if (buffer_prepare(part->scratch, job->depth, size) < 0)
        return -1;
    for (size_t row = 0; row < job->rows; row++) {
        for (size_t k = 0; k < job->depth; k++) {
            size_t at = (row * a_row_step + k * a_term_step) * dtype_size(job->a_dtype);

            convert(ISA_PORTABLE, operand, part->scratch->data + k * size, job->a_dtype,
                    (const char *)job->a + at, 1);
        }
        for (size_t column = part->left; column < part->right; column++) {
            size_t b_at = (job->first * b_term_step + column * b_column_step) * size;
            size_t c_at = (row * problem->columns + column) * result_size;

            gemm_reference(problem->kind, kernels[problem->kind].fused, part->scratch->data,
                           (const char *)part->b + b_at, b_term_step, job->depth,
                           (char *)job->c + c_at, job->accumulate);
        }
    }
    return 0;
}

static int run(struct op_plan *plan, const void *job, unsigned queue)
{
    return host_run(plan, job, queue, 1, multiply);
}

const struct implementation matmul_ref = {
    .plan_size = sizeof(struct host_plan),
    .init = host_init_plain,
    .release = host_plan_release,
    .upload = host_upload_plain,
    .run = run,
    .efficient_rows = 1,
};
