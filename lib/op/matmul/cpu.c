/* Products by our own kernels, over a B that is packed once. */
#include "kernels/matmul/gemm_blocked.h"
#include "op/matmul/host.h"

struct packed_plan {
    struct host_plan host;
    struct gemm_packing packing;
};

static int init(struct op_plan *plan)
{
    struct gemm_packing *packing = &((struct packed_plan *)plan)->packing;
    const struct matmul_problem *problem = plan->problem;

    *packing = gemm_packing_for(plan->device->host.isa, problem->kind, problem->a_dtype,
                                problem->b_dtype, problem->depth, problem->columns);
    return host_plan_init(plan, gemm_packed_size(packing));
}

static void pack_rows(struct host_plan *plan, unsigned char *matrix, struct span rows,
                      const void *data)
{
    gemm_pack(&((struct packed_plan *)plan)->packing, matrix, data, rows.first, rows.count,
              plan->problem->b_transposed);
}

static int upload(struct op_plan *plan, size_t matrix, size_t first, size_t count, const void *rows)
{
    enum dtype operand = ((struct packed_plan *)plan)->packing.b_dtype;

    return host_upload(plan, matrix, (struct span){first, count}, rows, operand, pack_rows);
}

static int multiply(const struct host_part *part)
{
    const struct gemm_packing *packing = &((const struct packed_plan *)part->plan)->packing;

    if (buffer_prepare(part->scratch, gemm_scratch_size(packing, part->job.rows), 1) < 0)
        return -1;
    gemm_blocked(packing, part->b, &part->job, part->left, part->right, part->scratch->data);
    return 0;
}

static int run(struct op_plan *plan, const void *job, unsigned queue)
{
    size_t width = ((struct packed_plan *)plan)->packing.kernel.width;

    return host_run(plan, job, queue, width, multiply);
}

const struct implementation matmul_cpu = {
    .plan_size = sizeof(struct packed_plan),
    .init = init,
    .release = host_plan_release,
    .upload = upload,
    .run = run,
    .efficient_rows = GEMM_BLOCK_ROWS,
};
