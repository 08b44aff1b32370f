#include "op/matmul/product.h"

#include <inttypes.h>
#include <stdio.h>

#include "op/array/broadcast.h"
#include "op/array/meaning.h"

static struct matrices as_matrices(const struct shape *shape, bool transposed)
{
    struct matrices matrices = {.batch = *shape, .rows = 1, .columns = shape->dims[0]};

    matrices.batch.rank = shape->rank > 2 ? shape->rank - 2 : 0;
    if (shape->rank >= 2) {
        matrices.rows = shape->dims[shape->rank - (transposed ? 1 : 2)];
        matrices.columns = shape->dims[shape->rank - (transposed ? 2 : 1)];
    }
    return matrices;
}

struct matrices matrices_of_b(const struct record *b, bool transposed)
{
    if (b->shape.rank == 1)
        return (struct matrices){.rows = b->shape.dims[0], .columns = 1};
    return as_matrices(&b->shape, transposed);
}

enum gemm_kind product_kind(enum dtype a, enum dtype b)
{
    bool wide_a = dtype_size(a) > (dtype_is_float(a) ? sizeof(float) : sizeof(int16_t));
    bool wide_b = dtype_size(b) > (dtype_is_float(b) ? sizeof(float) : sizeof(int16_t));

    if (dtype_is_float(a) || dtype_is_float(b))
        return wide_a || wide_b ? GEMM_F64 : GEMM_F32;
    return dtype_size(a) == 1 && dtype_size(b) == 1 ? GEMM_I16 : GEMM_I64;
}

/* For an operand's batch that is stretched to `batch`. The steps are 0 to begin with. */
static void find_steps(const struct shape *own, const struct shape *batch, uint64_t *steps)
{
    for (unsigned axis = 0; axis < own->rank; axis++) {
        if (own->dims[axis] != 1)
            steps[batch->rank - own->rank + axis] = shape_product(own, axis + 1);
    }
}

static bool join_batches(struct product *product, const struct shape *a, const struct shape *b)
{
    product->batch = *a;
    if (!broadcast_join(&product->batch, b))
        return false;
    find_steps(a, &product->batch, product->a_steps);
    find_steps(b, &product->batch, product->b_steps);
    for (unsigned axis = 0; axis < product->batch.rank; axis++)
        product->repeats_a |= product->a_steps[axis] == 0 && product->batch.dims[axis] > 1;
    return true;
}

/* Whether A's first axis is the result's, and B has nothing along it. */
static bool rows_are_independent(const struct record *a, const struct record *b,
                                 struct matmul_options options)
{
    unsigned rank = a->shape.rank;

    if (rank < 2 || (options.transpose_a && rank == 2))
        return false;
    return b->shape.rank <= 2 || b->shape.rank < rank ||
           (b->shape.rank == rank && b->shape.dims[0] == 1);
}

bool product_needs_length(const struct record *a, const struct record *b,
                          struct matmul_options options)
{
    return b->shape.rank > 2 || options.transpose_a || !rows_are_independent(a, b, options);
}

/* Narrows B to the matrices that go with a shard's part of a batch. */
static int follow_shard(struct product *product, const struct record *a, struct shape *b_batch,
                        const struct shard *shard)
{
    int64_t total;

    if (a->shape.rank < 3 || b_batch->rank != a->shape.rank - 2 ||
        !tags_integers(&a->tags, "rows", &total, 1) || (uint64_t)total != b_batch->dims[0] ||
        shard->first + a->shape.dims[0] > b_batch->dims[0])
        return fail("found a shard of rows, but the rows of this A do not each give a row of the "
                    "product: use tgather first");
    product->b_first = shard->first * shape_product(b_batch, 1);
    b_batch->dims[0] = a->shape.dims[0];
    return 0;
}

static int fail_mismatch(const struct record *a, const struct record *b,
                         struct matmul_options options, const char *reason)
{
    return fail("cannot multiply %s%s by %s%s: %s", record_phrase(a).text,
                options.transpose_a ? " transposed" : "", record_phrase(b).text,
                options.transpose_b ? " transposed" : "", reason);
}

static const char *transposing_advice(const struct record *a, const struct record *b,
                                      struct matmul_options options)
{
    if (options.transpose_a || options.transpose_b)
        return "";
    if (as_matrices(&a->shape, false).columns == matrices_of_b(b, true).rows)
        return "; they fit with --transpose-b";
    if (as_matrices(&a->shape, true).columns == matrices_of_b(b, false).rows)
        return "; they fit with --transpose-a";
    return "";
}

int product_describe(struct product *product, const struct record *a, const struct record *b,
                     struct matmul_options options, const struct shard *rows_shard)
{
    struct matrices left = as_matrices(&a->shape, options.transpose_a);
    struct matrices right = matrices_of_b(b, options.transpose_b);

    *product = (struct product){
        .kind = product_kind(a->dtype, b->dtype), .depth = right.rows, .columns = right.columns};
    if (a->shape.rank == 0)
        return fail_mismatch(a, b, options, "a scalar has no rows; tmap mul scales");
    if (left.columns != right.rows) {
        struct phrase reason;

        snprintf(reason.text, sizeof reason.text,
                 "found rows of length %" PRIu64 ", expected %" PRIu64 "%s", left.columns,
                 right.rows, transposing_advice(a, b, options));
        return fail_mismatch(a, b, options, reason.text);
    }
    if (a->dtype == DTYPE_BOOL && b->dtype == DTYPE_BOOL)
        return fail("found bool by bool, expected numbers: tcat --dtype u8 makes it a count");
    if (rows_shard && !rows_are_independent(a, b, options) &&
        follow_shard(product, a, &right.batch, rows_shard) < 0)
        return -1;
    if (!join_batches(product, &left.batch, &right.batch))
        return fail_mismatch(a, b, options, "their leading axes do not broadcast");

    product->matrix_rows = shape_product(&right.batch, 0) == 1 ? UINT64_MAX : left.rows;
    product->shape = product->batch;
    if ((a->shape.rank > 1 && shape_append(&product->shape, left.rows) < 0) ||
        (b->shape.rank > 1 && shape_append(&product->shape, right.columns) < 0))
        return -1;
    return shape_check(&product->shape, gemm_result_dtype(product->kind));
}

static uint64_t matrix_of(const struct product *product, const uint64_t *steps, uint64_t row)
{
    uint64_t rest = row / product->matrix_rows;
    uint64_t matrix = 0;

    for (unsigned axis = product->batch.rank; rest > 0 && axis-- > 0;) {
        matrix += rest % product->batch.dims[axis] * steps[axis];
        rest /= product->batch.dims[axis];
    }
    return matrix;
}

uint64_t product_a_row(const struct product *product, uint64_t row)
{
    return matrix_of(product, product->a_steps, row) * product->matrix_rows +
           row % product->matrix_rows;
}

uint64_t product_b_matrix(const struct product *product, uint64_t row)
{
    return product->b_first + matrix_of(product, product->b_steps, row);
}

int product_record(const struct product *product, const struct record *a, const struct record *b,
                   struct matmul_options options, struct record *result)
{
    unsigned rank = product->shape.rank;
    bool keeps_axes = !options.transpose_a && b->shape.rank <= 2 && a->shape.rank >= 2;
    bool keeps_rows = rows_are_independent(a, b, options) ||
                      (a->shape.rank > 2 && b->shape.rank == a->shape.rank &&
                       product->shape.dims[0] == a->shape.dims[0]);
    unsigned from[MAX_RANK];

    if (record_copy(result, a) < 0)
        return -1;
    result->dtype = gemm_result_dtype(product->kind);
    result->shape = product->shape;
    result->sparse = false;
    tags_drop(&result->tags, TAGS_PIXELS | TAGS_GRID | (keeps_axes ? 0 : TAGS_AXES) |
                                 (keeps_rows ? 0 : TAGS_ROWS));
    tags_remove(&result->tags, "columns");

    /* Mixing the channels of an image does not move its pixels. */
    if (keeps_axes && a->shape.rank > 2 && meaning_image(a).x != a->shape.rank - 1 &&
        (tags_adopt(&result->tags, &a->tags, "view") < 0 ||
         tags_adopt(&result->tags, &a->tags, "orientation") < 0))
        return -1;
    if (b->shape.rank > 1 && !options.transpose_b &&
        tags_adopt(&result->tags, &b->tags, "columns") < 0)
        return -1;
    for (unsigned axis = 0; axis < rank; axis++)
        from[axis] = axis + 1 < a->shape.rank ? axis : MAX_RANK;
    return record_move_axis_names(result, from, NULL);
}
