/* Products by our own kernels, over a B that is packed once. */
#include "kernels/matmul/gemm_blocked.h"
#include "op/matmul/host.h"

struct packed_plan {
    struct host_plan host;
    struct gemm_packing packing;
};

static struct matmul_plan *create(struct device *device, const struct matmul_problem *problem)
{
    struct gemm_kernel kernels[GEMM_KINDS];

    gemm_kernels(device->host.isa, kernels);

    struct gemm_packing packing = {device->host.isa, problem->kind, kernels[problem->kind],
                                   problem->depth, problem->columns};
    struct packed_plan *plan =
        host_plan_new(sizeof *plan, device, problem, gemm_packed_size(&packing));
    if (!plan)
        return NULL;
    plan->packing = packing;
    return &plan->host.plan;
}

static int upload(struct matmul_plan *plan, size_t matrix, size_t first, size_t count,
                  const void *rows)
{
    struct packed_plan *packed = (struct packed_plan *)plan;

    gemm_pack(&packed->packing, packed->host.b.data + matrix * packed->host.matrix_size, rows,
              first, count, plan->problem.b_transposed);
    return 0;
}

static int multiply(const struct host_part *part)
{
    const struct gemm_packing *packing = &((const struct packed_plan *)part->plan)->packing;

    if (buffer_prepare(part->scratch, gemm_scratch_size(packing, part->job.rows), 1) < 0)
        return -1;
    gemm_blocked(packing, part->b, &part->job, part->left, part->right, part->scratch->data);
    return 0;
}

static int run(struct matmul_plan *plan, size_t matrix, const struct gemm_job *job, unsigned queue,
               bool alone)
{
    size_t width = ((struct packed_plan *)plan)->packing.kernel.width;

    return host_run(plan, matrix, job, queue, alone, width, multiply);
}

const struct matmul_functions cpu_matmul = {
    .efficient_rows = GEMM_BLOCK_ROWS,
    .create = create,
    .destroy = host_plan_free,
    .upload = upload,
    .run = run,
};
