#include "op/combine.h"

#include <math.h>

#include "kernels/cpu/convert.h"
#include "stream/spool.h"

union value {
    double f64;
    int64_t i64;
    uint64_t u64;
};

static int add_run(struct stored *stored, struct run run)
{
    struct run *last = stored->runs.size
                           ? (struct run *)(void *)(stored->runs.data + stored->runs.size) - 1
                           : NULL;

    if (last && last->offset + last->length == run.offset) {
        last->length += run.length;
        return 0;
    }
    return buffer_append(&stored->runs, &run, sizeof run);
}

static int add_piece(struct stored *stored, const struct piece *piece, uint64_t start)
{
    if (piece->kind == PIECE_MEMORY)
        return add_run(stored, (struct run){start, piece->size / sizeof(union value)}) < 0
                   ? -1
                   : buffer_append(&stored->values, piece->data, piece->size);
    for (const struct run *run = piece->runs; run < piece->runs + piece->run_count; run++) {
        if (add_run(stored, (struct run){start + run->offset, run->length}) < 0)
            return -1;
    }
    return buffer_append(&stored->values, piece->data, piece_values_size(piece));
}

static int load(struct stored *stored, struct source *source)
{
    struct block block = {0};
    struct piece piece;
    int status;

    stored->runs.size = stored->values.size = 0;
    for (uint64_t start = 0;; start += piece.size / sizeof(union value)) {
        status = source_take_piece(source, MIB / sizeof(union value), &block, &piece);
        if (status < 0 || piece.size == 0 || (status = add_piece(stored, &piece, start)) < 0)
            break;
    }
    block_free(&block);
    return status;
}

/* A NaN wins, as in NumPy. Returns false if an integer sum overflows. */
static bool fold(const struct record *record, union value *total, union value next)
{
    bool less = next.u64 < total->u64;

    if (record->partial == PARTIAL_SUM && record->dtype == DTYPE_I64)
        return !__builtin_add_overflow(total->i64, next.i64, &total->i64);
    if (record->partial == PARTIAL_SUM && record->dtype == DTYPE_U64)
        return !__builtin_add_overflow(total->u64, next.u64, &total->u64);
    if (record->dtype == DTYPE_F64 &&
        (record->partial == PARTIAL_SUM || isnan(next.f64) || isnan(total->f64))) {
        total->f64 += next.f64;
        return true;
    }
    if (record->dtype != DTYPE_U64)
        less = record->dtype == DTYPE_I64 ? next.i64 < total->i64 : next.f64 < total->f64;
    if (less == (record->partial == PARTIAL_MIN))
        *total = next;
    return true;
}

/* Walks the stored elements in order. */
struct cursor {
    const struct run *run;
    size_t runs_left;
    const union value *value;
    uint64_t offset; /* of `value`; UINT64_MAX at the end */
};

static struct cursor cursor_of(const struct stored *stored)
{
    const struct run *runs = (const void *)stored->runs.data;
    size_t count = stored->runs.size / sizeof *runs;

    return (struct cursor){runs, count, (const void *)stored->values.data,
                           count ? runs->offset : UINT64_MAX};
}

/* The element at `offset`, which is not past the cursor. */
static union value take(struct cursor *cursor, uint64_t offset)
{
    if (cursor->offset != offset)
        return (union value){.u64 = 0};
    if (++cursor->offset == cursor->run->offset + cursor->run->length)
        cursor->offset = --cursor->runs_left ? (++cursor->run)->offset : UINT64_MAX;
    return *cursor->value++;
}

static int merge(struct combination *combination)
{
    const struct record *record = &combination->record;
    struct cursor total = cursor_of(&combination->total);
    struct cursor addend = cursor_of(&combination->addend);
    struct stored *merged = &combination->merged;

    merged->runs.size = merged->values.size = 0;
    for (uint64_t at; (at = size_min(total.offset, addend.offset)) != UINT64_MAX;) {
        union value value = take(&total, at);

        if (!fold(record, &value, take(&addend, at)))
            return fail("the sum at %s overflows %s", shape_index_phrase(&record->shape, at).text,
                        dtype_name(record->dtype));
        if (add_run(merged, (struct run){at, 1}) < 0 ||
            buffer_append(&merged->values, &value, sizeof value) < 0)
            return -1;
    }

    struct stored spare = combination->total;
    combination->total = *merged;
    *merged = spare;
    return 0;
}

int combination_add(struct combination *combination, struct source *source)
{
    const struct record *record = &source->record;
    struct record *first = &combination->record;

    if (dtype_size(record->dtype) != sizeof(union value))
        return fail("found a partial record of %s, expected f64, i64 or u64",
                    dtype_name(record->dtype));
    if (spool_settle(source) < 0)
        return -1;
    if (!first->partial)
        return record_copy(first, record) < 0 ? -1 : load(&combination->total, source);
    if (record->partial != first->partial || record->final_dtype != first->final_dtype)
        return fail("found another kind of partial record than the shards before it have");
    if (record_require_aligned(record, first) < 0 || load(&combination->addend, source) < 0)
        return -1;
    tags_keep_shared(&first->tags, &record->tags);
    return merge(combination);
}

int combination_write(struct combination *combination, struct sink *out)
{
    struct record *record = &combination->record;
    const struct stored *total = &combination->total;
    struct buffer *narrowed = &combination->addend.values;
    size_t count = total->values.size / sizeof(union value);

    if (buffer_prepare(narrowed, count, dtype_size(record->final_dtype)) < 0)
        return -1;
    convert(ISA_PORTABLE, record->final_dtype, narrowed->data, record->dtype, total->values.data,
            count);
    record->dtype = record->final_dtype;
    record->partial = PARTIAL_NONE;

    struct piece piece = piece_of_zeros(record_size(record), dtype_size(record->dtype));
    piece.data = narrowed->data;
    piece.runs = (const void *)total->runs.data;
    piece.run_count = total->runs.size / sizeof(struct run);
    return sink_begin(out, record) < 0 || sink_put(out, &piece) < 0 ? -1 : sink_end(out);
}

static void stored_free(struct stored *stored)
{
    buffer_free(&stored->runs);
    buffer_free(&stored->values);
}

void combination_free(struct combination *combination)
{
    record_free(&combination->record);
    stored_free(&combination->total);
    stored_free(&combination->addend);
    stored_free(&combination->merged);
}
