#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/pipeline.h"
#include "kernels/array/convert.h"
#include "op/array/columns.h"
#include "op/array/element.h"
#include "op/array/permuter.h"
#include "op/array/steps.h"
#include "op/matmul/matmul_state.h"
#include "stream/spool.h"

/* B goes to the device in slabs that stay in the level 2 cache on the way. */
#define SLAB_SIZE (512 * KIB)

/* An A of unknown length is taken to be this short, until more of it has come. */
#define ASSUMED_SIZE (64 * KIB)

enum {
    LEAST_ASSUMED_ROWS = 16
};

static int take_b(struct matmul *matmul, struct source *b)
{
    if (record_require_array(&b->record) < 0)
        return -1;
    if (b->record.shape.rank == 0)
        return fail("found a scalar, expected a vector or a matrix as B; tmap mul scales");
    if (stored_payload_take(&matmul->b_data, b) < 0 || record_copy(&matmul->b, &b->record) < 0)
        return -1;
    matmul->b.shape.dims[0] = source_rows(b);
    matmul->b.open = false;
    return 0;
}

struct matmul *matmul_new(struct engine *engine, struct source *b, struct matmul_options options)
{
    struct matmul *matmul = allocate(1, sizeof *matmul);

    if (!matmul)
        return NULL;
    matmul->engine = engine;
    matmul->pool = engine_host(engine)->pool;
    matmul->options = options;

    size_t slot_count = (size_t)pool_threads(matmul->pool) * PIPELINE_SLOTS_PER_WORKER;
    matmul->slots = allocate(slot_count, sizeof *matmul->slots);
    matmul->slot_count = matmul->slots ? slot_count : 0;
    if (!matmul->slots || take_b(matmul, b) < 0) {
        source_locate(b);
        matmul_free(matmul);
        return NULL;
    }
    return matmul;
}

void matmul_free(struct matmul *matmul)
{
    if (!matmul)
        return;
    op_plan_free(matmul->plan);
    for (size_t i = 0; i < matmul->slot_count; i++) {
        block_free(&matmul->slots[i].a);
        buffer_free(&matmul->slots[i].c);
        buffer_free(&matmul->slots[i].totals);
    }
    free(matmul->slots);
    stored_payload_free(&matmul->a_data);
    stored_payload_free(&matmul->b_data);
    record_free(&matmul->result);
    record_free(&matmul->b);
    free(matmul);
}

/* The names along the axis of B that is summed over. */
static struct column_names term_names(const struct matmul *matmul)
{
    bool sums_columns = matmul->options.transpose_b || matmul->b.shape.rank == 1;

    return sums_columns ? column_names_of(&matmul->b) : (struct column_names){0};
}

struct source *matmul_open_a(const struct matmul *matmul, struct source *a)
{
    if (dtype_is_float(matmul->b.dtype))
        a = step_require_f64(a);
    if (term_names(matmul).count > 0 && !matmul->options.transpose_a)
        a = step_columns_like(a, &matmul->b);
    return a;
}

static int require_paired_terms(const struct matmul *matmul, struct source *a)
{
    struct column_names of_b = term_names(matmul);

    if (of_b.count < 2 || (matmul->options.transpose_a && a->record.shape.rank > 1))
        return 0;
    if (column_names_settle(a) < 0)
        return -1;

    struct column_names of_a = column_names_of(&a->record);
    if (of_a.count == 0 || column_names_equal(of_a, of_b))
        return 0;
    return fail("found columns %s, which do not pair by name with %s of B",
                column_names_phrase(of_a).text, column_names_phrase(of_b).text);
}

int matmul_mark(struct matmul *matmul, struct shard *shard)
{
    const struct shape *shape = &matmul->b.shape;
    struct column_names names = term_names(matmul);

    if (shard->cut == CUT_ROWS && matmul->options.transpose_a)
        return fail("found shards cut by rows, but --transpose-a sums over rows: use tgather "
                    "first, or --gram for X'X");
    if (!matmul->b_hashed) {
        matmul->b_hash =
            hash_bytes(matmul->b.dtype, shape->dims, shape->rank * sizeof *shape->dims);
        if (stored_payload_hash(&matmul->b_data, &matmul->b_hash) < 0)
            return -1;
        if (names.count > 0)
            matmul->b_hash = hash_bytes(matmul->b_hash, names.texts, names.size);
        matmul->b_hashed = true;
    }
    shard->fingerprint = hash_number(shard->fingerprint, matmul->b_hash);
    return 0;
}

struct upload {
    struct matmul *matmul;
    size_t row_length; /* as stored */
    size_t matrix_rows;
    size_t rows; /* of all matrices */
    size_t slab_rows;
};

/* Borrows a buffer of the worker's slot, which no job is using yet. */
static int upload_slab(void *context, size_t index, unsigned worker)
{
    const struct upload *upload = context;
    struct matmul *matmul = upload->matmul;
    struct buffer *stored = &matmul->slots[worker].a.memory;
    enum dtype operand = gemm_operand_dtype(matmul->product.kind);
    size_t first = index * upload->slab_rows;
    size_t end = size_min(first + upload->slab_rows, upload->rows);
    size_t count = (end - first) * upload->row_length;
    size_t size = dtype_size(matmul->b.dtype);
    size_t row_size = upload->row_length * size;

    if (buffer_prepare(stored, count, size) < 0 ||
        stored_payload_read(&matmul->b_data, first * row_size, stored->size, stored->data) < 0)
        return -1;
    if (matmul_check_operand(matmul->product.kind, matmul->b.dtype, stored->data, stored->size) <
            0 ||
        (operand == DTYPE_F64 &&
         elements_require_f64(matmul->b.dtype, stored->data, count, &matmul->b.shape,
                              first * upload->row_length) < 0))
        return fail_at("B");
    for (size_t row = first, rows; row < end; row += rows) {
        size_t within = row % upload->matrix_rows;

        rows = size_min(end - row, upload->matrix_rows - within);
        if (op_plan_upload(matmul->plan, row / upload->matrix_rows, within, rows,
                           stored->data + (row - first) * row_size) < 0)
            return -1;
    }
    return 0;
}

static int upload_b(struct matmul *matmul)
{
    struct resident_data layout = matmul_operation.resident(matmul->plan->problem);
    size_t row_length = layout.row_size / dtype_size(matmul->b.dtype);
    struct upload upload = {matmul, row_length, layout.rows, layout.rows * layout.matrices,
                            size_div_up(SLAB_SIZE, layout.row_size)};

    return pool_run(matmul->pool, size_div_up(upload.rows, upload.slab_rows), upload_slab, &upload);
}

static struct matmul_problem problem_for(const struct matmul *matmul, const struct record *a,
                                         uint64_t rows)
{
    const struct product *product = &matmul->product;
    struct shape batch = matrices_of_b(&matmul->b, false).batch;

    return (struct matmul_problem){
        .kind = product->kind,
        .matrices = shape_product(&batch, 0),
        .depth = product->depth,
        .columns = product->columns,
        .b_transposed = matmul->options.transpose_b && matmul->b.shape.rank > 1,
        .rows = rows,
        .a_dtype = a->dtype,
        .b_dtype = matmul->b.dtype,
        .reduced = matmul->options.tf32,
        .b = &matmul->b_data,
    };
}

static struct work work_of(const struct matmul_problem *problem, const struct record *a)
{
    uint64_t size =
        a->open ? problem->rows * problem->depth * dtype_size(a->dtype) : record_size(a);

    return (struct work){&matmul_operation, {problem}, size};
}

bool matmul_outgrows_plan(struct matmul *matmul, const struct record *a, uint64_t rows)
{
    struct matmul_problem problem = problem_for(matmul, a, rows);
    struct work work = work_of(&problem, a);

    return engine_reconsider(matmul->engine, &work, &matmul->choice);
}

int matmul_make_plan(struct matmul *matmul, const struct record *a, uint64_t rows)
{
    struct matmul_problem problem = problem_for(matmul, a, rows);
    struct work work = work_of(&problem, a);
    char what[2 * sizeof(struct phrase) + sizeof " by "];

    op_plan_free(matmul->plan);
    matmul->plan = NULL;
    snprintf(what, sizeof what, "%s by %s", record_phrase(a).text, record_phrase(&matmul->b).text);
    if (engine_choose_for(matmul->engine, &work, what, &matmul->choice) < 0)
        return -1;
    matmul->plan = op_plan_new(&matmul_operation, matmul->choice.device, &problem);
    return matmul->plan ? upload_b(matmul) : -1;
}

/* The rows of an open A are counted as they come. */
static int prepare_plan(struct matmul *matmul, const struct record *a, uint64_t rows)
{
    bool at_hand = matmul->plan && matmul_problem_of(matmul->plan)->a_dtype == a->dtype;
    size_t row_size = matmul->product.depth * dtype_size(a->dtype);

    if (at_hand && (rows == UINT64_MAX || !matmul_outgrows_plan(matmul, a, rows)))
        return 0;
    return matmul_make_plan(
        matmul, a,
        rows == UINT64_MAX ? size_max(ASSUMED_SIZE / row_size, LEAST_ASSUMED_ROWS) : rows);
}

static int multiply_transposed(struct matmul *matmul, struct source *a, uint64_t rows,
                               struct sink *out)
{
    unsigned rank = a->record.shape.rank;
    unsigned axes[MAX_RANK];

    if (matmul_terms_fit(matmul, &a->record))
        return matmul_by_terms(matmul, a, out);
    for (unsigned axis = 0; axis < rank; axis++)
        axes[axis] = axis + 2 < rank ? axis : 2 * rank - 3 - axis;

    struct source *upright = permuted_record(a, axes);
    int status = upright ? matmul_by_rows(matmul, upright, rows, out) : -1;
    source_free(upright);
    return status;
}

static int write_payload(struct matmul *matmul, struct source *a, struct sink *out)
{
    const struct product *product = &matmul->product;
    const struct record *result = &matmul->result;
    uint64_t size = record_size(result);

    if (size == 0 || record_row_size(result) == 0)
        return 0;
    if (product->depth == 0) {
        struct piece zeros = piece_of_zeros(size, dtype_size(result->dtype));
        return sink_put(out, &zeros);
    }

    uint64_t rows = result->open ? UINT64_MAX : shape_product(&result->shape, 0) / product->columns;
    if (prepare_plan(matmul, &a->record, rows) < 0)
        return -1;
    if (matmul->options.transpose_a && a->record.shape.rank > 1)
        return multiply_transposed(matmul, a, rows, out);
    return matmul_by_rows(matmul, a, rows, out);
}

int matmul_record(struct matmul *matmul, struct source *a, struct sink *out)
{
    const struct shard *rows_shard = a->in_shard && a->shard.cut == CUT_ROWS ? &a->shard : NULL;
    const struct record *b = &matmul->b;

    if (record_require_array(&a->record) < 0 || require_paired_terms(matmul, a) < 0 ||
        (product_needs_length(&a->record, b, matmul->options) && spool_settle(a) < 0) ||
        product_describe(&matmul->product, &a->record, b, matmul->options, rows_shard) < 0 ||
        product_record(&matmul->product, &a->record, b, matmul->options, &matmul->result) < 0)
        return -1;
    if (sink_begin(out, &matmul->result) < 0 || write_payload(matmul, a, out) < 0 ||
        source_skip(a, UINT64_MAX) < 0)
        return -1;
    return sink_end_rows(out, source_rows(a));
}
