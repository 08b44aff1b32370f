/* The usual way: blocks of rows of A go through a pipeline, and each gives rows of the result. */
#include "base/pipeline.h"
#include "op/matmul/matmul_state.h"

struct flow {
    struct matmul *matmul;
    struct source *a;
    struct sink *out;
    enum dtype a_dtype;
    size_t a_row_size;
    uint64_t rows;
    uint64_t rows_read;
    struct matmul_cut cut;
    size_t outgrowing_rows; /* of the block of an open A that calls for a better plan, or 0 */
};

/* How many of the rows from `row` up to `end` use the same pair of matrices. */
static size_t run_length(const struct product *product, uint64_t row, uint64_t end)
{
    return size_min(end - row, product->matrix_rows - row % product->matrix_rows);
}

static int gather_rows(const struct flow *flow, struct block *block)
{
    const struct product *product = &flow->matmul->product;
    uint64_t first = flow->rows_read;
    uint64_t end = size_min(first + flow->cut.block_rows, flow->rows);

    block_release(block);
    if (buffer_prepare(&block->memory, end - first, flow->a_row_size) < 0)
        return -1;
    block->data = block->memory.data;
    block->size = block->memory.size;
    for (uint64_t row = first, rows; row < end; row += rows) {
        rows = run_length(product, row, end);
        if (stored_payload_read(
                &flow->matmul->a_data, product_a_row(product, row) * flow->a_row_size,
                rows * flow->a_row_size, block->memory.data + (row - first) * flow->a_row_size) < 0)
            return -1;
    }
    return 0;
}

static int read_block(void *context, unsigned index, bool *ended)
{
    struct flow *flow = context;
    struct matmul_slot *slot = &flow->matmul->slots[index];

    *ended = flow->rows_read == flow->rows || flow->outgrowing_rows > 0;
    if (*ended)
        return 0;
    if ((flow->matmul->product.repeats_a
             ? gather_rows(flow, &slot->a)
             : source_take(flow->a, flow->a_row_size, flow->cut.block_rows, &slot->a)) < 0)
        return -1;
    slot->first_row = flow->rows_read;
    slot->rows = slot->a.size / flow->a_row_size;
    flow->rows_read += slot->rows;
    *ended = slot->rows == 0;
    if (!*ended && flow->rows == UINT64_MAX &&
        matmul_outgrows_plan(flow->matmul, &flow->a->record, slot->rows))
        flow->outgrowing_rows = slot->rows;
    return 0;
}

static int multiply_span(const struct flow *flow, struct matmul_slot *slot, size_t first,
                         unsigned worker)
{
    const struct matmul *matmul = flow->matmul;
    const struct product *product = &matmul->product;
    size_t c_row_size = slot->c.size / slot->rows;
    struct gemm_job job = {
        .a_dtype = flow->a_dtype,
        .a_stride = product->depth,
        .first = first,
        .depth = size_min(product->depth - first, GEMM_SPAN),
    };

    for (size_t done = 0; done < slot->rows; done += job.rows) {
        uint64_t row = slot->first_row + done;

        job.rows = run_length(product, row, slot->first_row + slot->rows);
        job.a = slot->a.data + done * flow->a_row_size + first * dtype_size(flow->a_dtype);
        job.c = slot->c.data + done * c_row_size;

        const struct matmul_job request = {job, product_b_matrix(product, row),
                                           flow->cut.workers == 1};
        if (op_plan_run(matmul->plan, &request, worker) < 0)
            return -1;
    }
    return 0;
}

static int multiply_block(void *context, unsigned index, unsigned worker)
{
    const struct flow *flow = context;
    const struct product *product = &flow->matmul->product;
    struct matmul_slot *slot = &flow->matmul->slots[index];

    block_prefetch(&slot->a);
    if (matmul_check_operand(product->kind, flow->a_dtype, slot->a.data, slot->a.size) < 0 ||
        matmul_begin_sums(product, slot) < 0)
        return -1;
    for (size_t first = 0; first < product->depth; first += GEMM_SPAN) {
        if (multiply_span(flow, slot, first, worker) < 0)
            return -1;
        if (product->depth > GEMM_SPAN)
            gemm_add_span(product->kind, slot->totals.data, slot->c.data,
                          slot->rows * product->columns);
    }
    block_release(&slot->a);
    return matmul_end_sums(product, slot);
}

static int write_block(void *context, unsigned index)
{
    const struct flow *flow = context;
    const struct buffer *c = &flow->matmul->slots[index].c;

    return sink_write(flow->out, c->data, c->size);
}

static int run_blocks(struct flow *flow)
{
    flow->outgrowing_rows = 0;
    flow->cut = matmul_cut_rows(flow->matmul->plan, flow->rows);

    struct pipeline pipeline = {read_block, multiply_block, write_block, flow, flow->cut.workers};
    return pipeline_run(&pipeline, flow->matmul->pool);
}

int matmul_by_rows(struct matmul *matmul, struct source *a, uint64_t rows, struct sink *out)
{
    struct flow flow = {
        .matmul = matmul,
        .a = a,
        .out = out,
        .a_dtype = a->record.dtype,
        .a_row_size = matmul->product.depth * dtype_size(a->record.dtype),
        .rows = rows,
    };

    if (matmul->product.repeats_a && stored_payload_take(&matmul->a_data, a) < 0)
        return -1;
    while (run_blocks(&flow) == 0) {
        if (flow.outgrowing_rows == 0)
            return 0;
        if (matmul_make_plan(matmul, &a->record, flow.outgrowing_rows) < 0)
            break;
    }
    return -1;
}
