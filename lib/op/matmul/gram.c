/* Each block of rows gives its own product, and those are added in order, in 64 bits. On the
 * processor the rows of a block depend on the width alone, so threads and pipes change no bit. */
#include "op/matmul/gram.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/pipeline.h"
#include "kernels/array/convert.h"
#include "kernels/matmul/gram.h"
#include "op/matmul/covariance.h"
#include "op/matmul/gram_block.h"
#include "op/matmul/matmul_state.h"

/* A block amortises its mapping, or on a GPU its plan. */
#define BLOCK_SIZE (2 * MIB)
#define GPU_BLOCK_SIZE (64 * MIB)

/* All slots together take at most this, unless one worker's are larger. */
#define SLOTS_SIZE (80 * MIB)

enum {
    LEAST_BLOCK_ROWS = 2048, /* adding the product to the totals then takes 5% of its time */
    ADDED_ROWS = 256         /* of the totals, by one thread at a time */
};

union total {
    double f64;
    int64_t i64;
};

struct gram_slot {
    struct block x;
    size_t rows;
    struct buffer
        centered; /* for a covariance: the means of the block, and then its rows less those */
    struct buffer c;
    size_t stride;
};

struct gram {
    struct engine *engine;
    struct pool *pool;
    struct gram_options options;
    struct gram_slot *slots;
    struct buffer *scratch;
    size_t threads;

    struct matmul_problem problem; /* of a whole block; the device has been chosen for it */
    struct choice choice;
    bool outgrown; /* so many rows have come that another device would be better */
    unsigned workers;

    struct source *x;
    size_t width;
    struct product product;
    struct record result;

    /* Of the current matrix. */
    uint64_t rows_left; /* or more, if that is not known */
    uint64_t rows_read;
    union total *totals;
    struct covariance covariance;
    struct buffer origin; /* the first row, from which the means of a covariance count */
};

struct gram *gram_new(struct engine *engine, struct gram_options options)
{
    struct gram *gram = allocate(1, sizeof *gram);

    if (!gram)
        return NULL;
    *gram = (struct gram){engine, engine_host(engine)->pool, options};

    size_t threads = pool_threads(gram->pool);
    gram->slots = allocate(threads * PIPELINE_SLOTS_PER_WORKER, sizeof *gram->slots);
    gram->scratch = gram->slots ? allocate(threads, sizeof *gram->scratch) : NULL;
    if (!gram->scratch) {
        gram_free(gram);
        return NULL;
    }
    gram->threads = threads;
    return gram;
}

void gram_free(struct gram *gram)
{
    if (!gram)
        return;
    for (size_t i = 0; i < gram->threads * PIPELINE_SLOTS_PER_WORKER; i++) {
        block_free(&gram->slots[i].x);
        buffer_free(&gram->slots[i].centered);
        buffer_free(&gram->slots[i].c);
    }
    for (size_t i = 0; i < gram->threads; i++)
        buffer_free(&gram->scratch[i]);
    free(gram->slots);
    free(gram->scratch);
    record_free(&gram->result);
    free(gram->totals);
    covariance_free(&gram->covariance);
    buffer_free(&gram->origin);
    free(gram);
}

static size_t input_row_size(const struct gram *gram)
{
    return gram->width * dtype_size(gram->x->record.dtype);
}

static struct matmul_problem problem_for(const struct gram *gram, size_t rows)
{
    return gram_problem(gram->options.covariance ? DTYPE_F64 : gram->x->record.dtype, rows,
                        gram->width, gram->options.tf32);
}

static size_t block_rows(const struct gram *gram, size_t size)
{
    size_t rows = size / (gram->width * dtype_size(gemm_operand_dtype(gram->product.kind)));

    return size_clamp(size_round_down(rows, GEMM_CHAIN), LEAST_BLOCK_ROWS, GEMM_SPAN);
}

static int choose_device(struct gram *gram)
{
    size_t rows = size_min(gram->rows_left, block_rows(gram, BLOCK_SIZE));
    struct matmul_problem problem = problem_for(gram, rows);
    char what[sizeof(struct phrase) + sizeof " by itself"];

    if (gram->choice.device && !gram->outgrown && problem.a_dtype == gram->problem.a_dtype &&
        problem.columns == gram->problem.columns)
        return 0;
    gram->problem = problem;
    gram->outgrown = false;
    snprintf(what, sizeof what, "%s by itself", record_phrase(&gram->x->record).text);

    struct work work = {&matmul_operation, {&problem}, rows * input_row_size(gram)};
    return engine_choose_for(gram->engine, &work, what, &gram->choice);
}

/* Each thread takes blocks of its own, unless sharing one block would keep more threads busy. */
static void plan_blocks(struct gram *gram)
{
    const struct device *device = gram->choice.device;
    size_t rows = block_rows(gram, device_is_gpu(device) ? GPU_BLOCK_SIZE : BLOCK_SIZE);
    size_t size = dtype_size(gemm_operand_dtype(gram->product.kind));
    size_t affordable =
        SLOTS_SIZE / PIPELINE_SLOTS_PER_WORKER / (rows + gram->width) / (gram->width * size);
    size_t workers =
        size_min(size_min(affordable, size_div_up(gram->rows_left, rows)), gram->threads);
    bool shares = workers < size_min(gram_block_parts(&gram->problem), gram->threads);

    gram->problem.depth = rows;
    gram->workers = shares || !gram_uses_symmetry(device, gram->product.kind)
                        ? 1
                        : (unsigned)size_max(workers, 1);
}

static int read_block(void *context, unsigned index, bool *ended)
{
    struct gram *gram = context;
    struct gram_slot *slot = &gram->slots[index];
    size_t rows = gram->outgrown ? 0 : size_min(gram->rows_left, gram->problem.depth);

    if (source_fill(gram->x, rows * input_row_size(gram), &slot->x) < 0)
        return -1;
    slot->rows = slot->x.size / input_row_size(gram);
    gram->rows_left = slot->rows < rows ? 0 : gram->rows_left - rows;
    *ended = slot->rows == 0;
    if (*ended)
        return 0;
    if (gram->options.covariance && gram->rows_read == 0)
        convert(ISA_PORTABLE, DTYPE_F64, gram->origin.data, gram->x->record.dtype, slot->x.data,
                gram->width);
    gram->rows_read += slot->rows;

    struct matmul_problem problem = problem_for(gram, slot->rows);
    struct work work = {&matmul_operation, {&problem}, slot->x.size};
    gram->outgrown = engine_reconsider(gram->engine, &work, &gram->choice);
    return 0;
}

/* Returns the rows, or NULL. */
static const double *center_block(const struct gram *gram, struct gram_slot *slot)
{
    if (buffer_prepare(&slot->centered, slot->rows + 1, gram->width * sizeof(double)) < 0)
        return NULL;

    double *means = (void *)slot->centered.data;
    double *rows = means + gram->width;
    convert(engine_host(gram->engine)->isa, DTYPE_F64, rows, gram->x->record.dtype, slot->x.data,
            slot->rows * gram->width);
    gram_center(rows, slot->rows, gram->width, (const void *)gram->origin.data, means);
    return rows;
}

static int multiply_block(void *context, unsigned index, unsigned worker)
{
    const struct gram *gram = context;
    struct gram_slot *slot = &gram->slots[index];
    struct gram_block block = {problem_for(gram, slot->rows),
                               slot->x.data,
                               gram->workers == 1,
                               gram->scratch,
                               worker,
                               &slot->c};

    block_prefetch(&slot->x);
    if (matmul_check_operand(gram->product.kind, gram->x->record.dtype, slot->x.data,
                             slot->x.size) < 0 ||
        (gram->options.covariance && !(block.x = center_block(gram, slot))) ||
        gram_block_run(gram->choice.device, &block) < 0)
        return -1;
    slot->stride = block.stride;
    block_release(&slot->x);
    return 0;
}

struct addition {
    const struct gram *gram;
    const struct gram_slot *slot;
};

static int add_rows(void *context, size_t index, unsigned worker)
{
    const struct addition *addition = context;
    const struct gram *gram = addition->gram;
    const struct gram_slot *slot = addition->slot;
    size_t size = dtype_size(gemm_result_dtype(gram->product.kind));

    (void)worker;
    for (size_t i = index * ADDED_ROWS; i < size_min((index + 1) * ADDED_ROWS, gram->width); i++)
        gemm_add_span(gram->product.kind, gram->totals + i * (gram->width + 1),
                      slot->c.data + i * (slot->stride + 1) * size, gram->width - i);
    return 0;
}

static int add_block(void *context, unsigned index)
{
    struct gram *gram = context;
    const struct gram_slot *slot = &gram->slots[index];
    const struct covariance_part part = {slot->rows, (const void *)slot->centered.data,
                                         (const void *)slot->c.data, slot->stride};

    if (gram->options.covariance)
        return covariance_add(&gram->covariance, part);
    return pool_run(gram->workers == 1 ? gram->pool : NULL, size_div_up(gram->width, ADDED_ROWS),
                    add_rows, &(struct addition){gram, slot});
}

static int start_totals(struct gram *gram)
{
    if (gram->options.covariance)
        return buffer_prepare(&gram->origin, gram->width, sizeof(double)) < 0
                   ? -1
                   : covariance_start(&gram->covariance, gram->width);
    free(gram->totals);
    gram->totals = allocate(gram->width, gram->width * sizeof *gram->totals);
    return gram->totals ? 0 : -1;
}

/* Takes the next `rows` rows, or all that are left if there are fewer. */
static int sum_matrix(struct gram *gram, uint64_t rows)
{
    gram->rows_left = rows;
    gram->rows_read = 0;
    if (start_totals(gram) < 0)
        return -1;
    while (gram->rows_left > 0) {
        if (choose_device(gram) < 0)
            return -1;
        plan_blocks(gram);

        struct pipeline pipeline = {read_block, multiply_block, add_block, gram, gram->workers};
        if (pipeline_run(&pipeline, gram->pool) < 0)
            return -1;
    }
    return 0;
}

/* `first` is the number of the matrix's first element in the result. */
static int write_totals(struct gram *gram, uint64_t first, struct sink *out)
{
    size_t count = gram->width * gram->width;
    struct buffer *narrow = &gram->slots[0].c;

    if (gram->options.covariance)
        return covariance_write(&gram->covariance, out);
    gram_mirror(gram->totals, gram->width);
    if (buffer_prepare(narrow, count, dtype_size(gram->result.dtype)) < 0 ||
        matmul_narrow_sums(&gram->product, narrow->data, gram->totals, count, first) < 0)
        return -1;
    return sink_write(out, narrow->data, narrow->size);
}

static int write_partial(struct gram *gram, struct sink *out)
{
    struct record *result = &gram->result;
    size_t count = gram->width * gram->width;

    result->final_dtype = result->dtype;
    result->dtype = dtype_is_float(result->dtype) ? DTYPE_F64 : DTYPE_I64;
    result->partial = gram->options.covariance ? PARTIAL_COVARIANCE : PARTIAL_SUM;
    if (!gram->options.covariance) {
        gram_mirror(gram->totals, gram->width);
        return matmul_narrow_sums(&gram->product, gram->totals, NULL, count, 0) < 0
                   ? -1
                   : sink_record(out, result, gram->totals);
    }

    const double *origin = (const void *)gram->origin.data;
    for (size_t i = 0; gram->rows_read > 0 && i < gram->width; i++)
        gram->covariance.means[i] += origin[i];
    result->shape.dims[0]++;
    if (tags_set_integer(&result->tags, "partial-terms", (int64_t)gram->rows_read) < 0 ||
        sink_begin(out, result) < 0 || covariance_write_partial(&gram->covariance, out) < 0)
        return -1;
    return sink_end(out);
}

static int describe(struct gram *gram, const struct record *record)
{
    const struct matmul_options transposed = {.transpose_a = true};
    struct record x = *record; /* shares its tags */

    if (record_require_array(record) < 0)
        return -1;
    if (x.shape.rank == 0)
        return fail("found a scalar, expected a vector or a matrix");
    if (gram->options.covariance)
        x.dtype = DTYPE_F64;
    gram->width = x.shape.rank > 1 ? x.shape.dims[x.shape.rank - 1] : 1;
    if (product_describe(&gram->product, &x, &x, transposed, NULL) < 0 ||
        product_record(&gram->product, &x, &x, transposed, &gram->result) < 0)
        return -1;
    gram->result.open = x.open && x.shape.rank > 2;
    if (gram->options.covariance && x.shape.rank == 1)
        gram->result.shape = (struct shape){2, {1, 1}};
    return 0;
}

/* The axes before the last two count the matrices. */
static int write_matrices(struct gram *gram, uint64_t rows, struct sink *out)
{
    const struct record *result = &gram->result;
    size_t count = gram->width * gram->width;
    bool ended = false;

    for (uint64_t first = 0; result->open || first < shape_product(&result->shape, 0);
         first += count) {
        if (result->open && source_payload_ended(gram->x, &ended) < 0)
            return -1;
        if (ended)
            break;
        if (sum_matrix(gram, rows) < 0 || write_totals(gram, first, out) < 0)
            return -1;
    }
    return 0;
}

int gram_is_wide(struct source *x, bool *is_wide)
{
    const struct shape *shape = &x->record.shape;
    uint64_t size;

    *is_wide = false;
    if (shape->rank < 2)
        return 0;
    if (!x->record.open || shape->rank > 2) {
        *is_wide = shape->dims[shape->rank - 2] < shape->dims[shape->rank - 1];
        return 0;
    }
    if (source_skip(x, size_mul(shape->dims[1], record_row_size(&x->record), &size)
                           ? size
                           : SIZE_LIMIT) < 0)
        return -1;
    *is_wide = source_rows(x) < shape->dims[1];
    return 0;
}

int gram_record(struct gram *gram, struct source *x, struct sink *out)
{
    const struct shape *shape = &x->record.shape;

    gram->x = x;
    if (describe(gram, &x->record) < 0 ||
        source_confirm_size(x, gram->width * gram->width * dtype_size(gram->result.dtype)) < 0)
        return -1;

    bool is_batch = shape->rank > 2;
    uint64_t rows =
        x->record.open && !is_batch ? UINT64_MAX : shape->dims[is_batch ? shape->rank - 2 : 0];
    if (!is_batch && x->in_shard && x->shard.cut == CUT_ROWS)
        return sum_matrix(gram, gram->width > 0 ? rows : 0) < 0 ? -1 : write_partial(gram, out);
    if (sink_begin(out, &gram->result) < 0 || write_matrices(gram, rows, out) < 0)
        return -1;
    return sink_end(out);
}
