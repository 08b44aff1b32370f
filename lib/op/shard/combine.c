#include "op/shard/combine.h"

#include <math.h>

#include "kernels/cpu/convert.h"
#include "stream/spool.h"
#include "stream/stretch.h"

union value {
    double f64;
    int64_t i64;
    uint64_t u64;
};

static int load(struct runs *runs, struct source *source)
{
    struct stretch_reader reader = {0};
    struct stretch next;
    int status;

    runs_clear(runs);
    stretch_reader_start(&reader, source);
    while ((status = stretch_read(&reader, &next)) == 0 && next.length > 0) {
        status = runs_append(runs, next.offset, next.length, next.data, sizeof(union value));
        if (status < 0)
            break;
    }
    stretch_reader_free(&reader);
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

static struct cursor cursor_of(const struct runs *stored)
{
    const struct run *runs = runs_table(stored);
    size_t count = runs_count(stored);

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
    struct runs *merged = &combination->merged;

    runs_clear(merged);
    for (uint64_t at; (at = size_min(total.offset, addend.offset)) != UINT64_MAX;) {
        union value value = take(&total, at);

        if (!fold(record, &value, take(&addend, at)))
            return fail("the sum at %s overflows %s", shape_index_phrase(&record->shape, at).text,
                        dtype_name(record->dtype));
        if (runs_append(merged, at, 1, &value, sizeof value) < 0)
            return -1;
    }

    struct runs spare = combination->total;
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
    const struct runs *total = &combination->total;
    struct buffer *narrowed = &combination->addend.values;
    size_t count = total->values.size / sizeof(union value);

    if (buffer_prepare(narrowed, count, dtype_size(record->final_dtype)) < 0)
        return -1;
    convert(ISA_PORTABLE, record->final_dtype, narrowed->data, record->dtype, total->values.data,
            count);
    record->dtype = record->final_dtype;
    record->partial = PARTIAL_NONE;

    struct piece piece =
        runs_piece(total, shape_product(&record->shape, 0), dtype_size(record->dtype));
    piece.data = narrowed->data;
    return sink_begin(out, record) < 0 || sink_put(out, &piece) < 0 ? -1 : sink_end(out);
}

void combination_free(struct combination *combination)
{
    record_free(&combination->record);
    runs_free(&combination->total);
    runs_free(&combination->addend);
    runs_free(&combination->merged);
}
