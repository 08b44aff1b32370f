/* Each row of a transposed A is one term of every sum. So A streams as it is stored while the whole
 * result stays in memory, which suits the tall A of a covariance or of least squares. */
#include "op/matmul/matmul_state.h"

#define BLOCK_SIZE (8 * MIB)
#define LARGEST_BLOCK_SIZE (64 * MIB)
#define LARGEST_RESULT_SIZE (256 * MIB)

bool matmul_terms_fit(const struct matmul *matmul, const struct record *a)
{
    return a->shape.rank == 2 && matmul_problem_of(matmul->plan)->matrices == 1 &&
           record_size(&matmul->result) <= LARGEST_RESULT_SIZE &&
           size_min(a->shape.dims[0], GEMM_CHAIN) * record_row_size(a) <= LARGEST_BLOCK_SIZE;
}

/* A power of two, so that a block is whole chains and lies within a span. */
static size_t block_terms(size_t row_size)
{
    size_t terms = GEMM_SPAN;

    while (terms > GEMM_CHAIN && terms > BLOCK_SIZE / row_size)
        terms /= 2;
    return terms;
}

int matmul_by_terms(struct matmul *matmul, struct source *a, struct sink *out)
{
    const struct product *product = &matmul->product;
    struct matmul_slot *slot = &matmul->slots[0];
    size_t row_size = record_row_size(&a->record);

    slot->first_row = 0;
    slot->rows = a->record.shape.dims[1];
    if (matmul_begin_sums(product, slot) < 0)
        return -1;

    struct gemm_job job = {.a_dtype = a->record.dtype,
                           .a_stride = slot->rows,
                           .a_transposed = true,
                           .rows = slot->rows,
                           .c = slot->c.data};
    for (; job.first < product->depth; job.first += job.depth) {
        job.depth = size_min(product->depth - job.first, block_terms(row_size));
        job.accumulate = job.first % GEMM_SPAN != 0;
        if (source_fill(a, job.depth * row_size, &slot->a) < 0)
            return -1;
        block_prefetch(&slot->a);
        job.a = slot->a.data;
        if (matmul_check_operand(product->kind, job.a_dtype, job.a, slot->a.size) < 0 ||
            op_plan_run(matmul->plan, &(struct matmul_job){job, .alone = true}, 0) < 0)
            return -1;

        size_t end = job.first + job.depth;
        if (product->depth > GEMM_SPAN && (end % GEMM_SPAN == 0 || end == product->depth))
            gemm_add_span(product->kind, slot->totals.data, job.c, slot->rows * product->columns);
    }
    block_release(&slot->a);
    return matmul_end_sums(product, slot) < 0 ? -1 : sink_write(out, slot->c.data, slot->c.size);
}
