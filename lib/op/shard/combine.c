#include "op/shard/combine.h"

#include <math.h>
#include <string.h>

#include "kernels/array/convert.h"
#include "stream/segment.h"
#include "stream/spool.h"

union value {
    double f64;
    int64_t i64;
    uint64_t u64;
};

static int load(struct runs *runs, struct source *source)
{
    struct segment_reader reader = {0};
    struct segment next;
    int status;

    runs_clear(runs);
    segment_reader_start(&reader, source);
    while ((status = segment_read(&reader, &next)) == 0 && next.length > 0) {
        status = runs_append(runs, next.offset, next.length, next.data, sizeof(union value));
        if (status < 0)
            break;
    }
    segment_reader_free(&reader);
    return status;
}

/* A NaN wins, as in NumPy. Returns false if an integer sum overflows. */
static bool fold(const struct record *record, union value *total, union value next)
{
    bool adds = record->partial == PARTIAL_SUM || record->partial == PARTIAL_MEAN;
    bool less = next.u64 < total->u64;

    if (adds && record->dtype == DTYPE_I64)
        return !__builtin_add_overflow(total->i64, next.i64, &total->i64);
    if (adds && record->dtype == DTYPE_U64)
        return !__builtin_add_overflow(total->u64, next.u64, &total->u64);
    if (record->dtype == DTYPE_F64 && (adds || isnan(next.f64) || isnan(total->f64))) {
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

static void swap_runs(struct runs *a, struct runs *b)
{
    struct runs spare = *a;

    *a = *b;
    *b = spare;
}

static int merge(struct merge_arrays *values, const struct record *record)
{
    struct cursor total = cursor_of(&values->total);
    struct cursor addend = cursor_of(&values->addend);

    runs_clear(&values->merged);
    for (uint64_t at; (at = size_min(total.offset, addend.offset)) != UINT64_MAX;) {
        union value value = take(&total, at);

        if (!fold(record, &value, take(&addend, at)))
            return fail("the sum at %s overflows %s", shape_index_phrase(&record->shape, at).text,
                        dtype_name(record->dtype));
        if (runs_append(&values->merged, at, 1, &value, sizeof value) < 0)
            return -1;
    }
    swap_runs(&values->total, &values->merged);
    return 0;
}

/* The pairwise update of Chan, Golub and LeVeque. It squares only differences of means, so a large
 * common offset costs no digits. The addends stand for `added` terms, and the totals for `terms`.
 */
static int merge_deviations(struct combination *combination, uint64_t added)
{
    struct merge_arrays *means = &combination->values;
    struct merge_arrays *squares = &combination->squares;
    struct cursor mean = cursor_of(&means->total);
    struct cursor added_mean = cursor_of(&means->addend);
    struct cursor sum = cursor_of(&squares->total);
    struct cursor added_sum = cursor_of(&squares->addend);
    double share = (double)added / ((double)combination->terms + (double)added);
    double weight = (double)combination->terms * share;

    runs_clear(&means->merged);
    runs_clear(&squares->merged);
    for (uint64_t at; (at = size_min(size_min(mean.offset, added_mean.offset),
                                     size_min(sum.offset, added_sum.offset))) != UINT64_MAX;) {
        double old_mean = take(&mean, at).f64;
        double shift = take(&added_mean, at).f64 - old_mean;
        double new_mean = old_mean + shift * share;
        double new_sum = take(&sum, at).f64 + take(&added_sum, at).f64 + shift * (shift * weight);

        if (runs_append(&means->merged, at, 1, &new_mean, sizeof new_mean) < 0 ||
            runs_append(&squares->merged, at, 1, &new_sum, sizeof new_sum) < 0)
            return -1;
    }
    swap_runs(&means->total, &means->merged);
    swap_runs(&squares->total, &squares->merged);
    return 0;
}

static bool counts_terms(const struct record *record)
{
    return record->partial == PARTIAL_MEAN || record->partial == PARTIAL_STD;
}

static uint64_t terms_of(const struct record *record)
{
    int64_t terms = 0;

    tags_integers(&record->tags, "partial-terms", &terms, 1);
    return (uint64_t)terms;
}

/* Checks the current record against the first, and reads its payload. */
static int load_addend(struct record *first, struct runs *addend, struct source *source)
{
    const struct record *record = &source->record;

    if (dtype_size(record->dtype) != sizeof(union value))
        return fail("found a partial record of %s, expected f64, i64 or u64",
                    dtype_name(record->dtype));
    if (spool_settle(source) < 0 || (!first->partial && record_copy(first, record) < 0))
        return -1;
    if (record->partial != first->partial || record->final_dtype != first->final_dtype)
        return fail("found another kind of partial record than the shards before it have");
    if (record_require_aligned(record, first) < 0)
        return -1;
    tags_keep_shared(&first->tags, &record->tags);
    return load(addend, source);
}

static int load_squares(struct combination *combination, struct source *source)
{
    const struct record *record = &source->record;
    uint64_t terms = terms_of(record);
    enum item item;

    if (source_next(source, &item) < 0)
        return -1;
    if (item != ITEM_RECORD || record->partial != PARTIAL_STD || record->lead_in ||
        terms_of(record) != terms)
        return fail("found the means of a deviation, expected the squares of as many terms next");
    return load_addend(&combination->record, &combination->squares.addend, source);
}

int combination_add(struct combination *combination, struct source *source)
{
    struct record *first = &combination->record;
    bool counted = counts_terms(&source->record);
    bool is_empty = counted ? combination->terms == 0 : !first->partial;
    uint64_t added = counted ? terms_of(&source->record) : 0;
    int status = 0;

    if (load_addend(first, &combination->values.addend, source) < 0 ||
        (first->partial == PARTIAL_STD && load_squares(combination, source) < 0))
        return -1;
    if (counted && added == 0)
        return 0;
    if (is_empty) {
        swap_runs(&combination->values.total, &combination->values.addend);
        swap_runs(&combination->squares.total, &combination->squares.addend);
    } else {
        status = first->partial == PARTIAL_STD ? merge_deviations(combination, added)
                                               : merge(&combination->values, first);
    }
    if (status == 0 && !size_add(combination->terms, added, &combination->terms))
        return fail("found 2^63 terms or more");
    return status;
}

/* Turns the sums of terms into their means, or the sums of squares into deviations. */
static int divide_by_terms(struct combination *combination, enum cut cut)
{
    struct record *record = &combination->record;
    struct runs *total = &combination->values.total;

    if (combination->terms == 0)
        return fail("found a mean or deviation of no terms in any shard");
    if (record->partial == PARTIAL_STD)
        swap_runs(total, &combination->squares.total);

    double *values = (void *)total->values.data;
    for (size_t i = 0; i < total->values.size / sizeof *values; i++) {
        values[i] /= (double)combination->terms;
        if (record->partial == PARTIAL_STD)
            values[i] = sqrt(values[i]);
    }
    tags_remove(&record->tags, "partial-terms");
    if (record->partial == PARTIAL_MEAN && cut == CUT_FRAMES)
        return tags_set_integer(&record->tags, "count", (int64_t)combination->terms);
    return 0;
}

/* Converting an integer that was saturated does not give it back. */
static int check_narrowed(const struct record *record, struct merge_arrays *values)
{
    const struct buffer *wide = &values->total.values;
    struct buffer *again = &values->merged.values;
    size_t count = wide->size / sizeof(union value);

    if (count == 0 || dtype_is_float(record->dtype) || dtype_is_float(record->final_dtype) ||
        record->final_dtype == DTYPE_BOOL || record->final_dtype == record->dtype)
        return 0;
    if (buffer_prepare(again, count, sizeof(union value)) < 0)
        return -1;
    convert(ISA_PORTABLE, record->dtype, again->data, record->final_dtype,
            values->addend.values.data, count);
    if (memcmp(again->data, wide->data, wide->size) != 0)
        return fail("found a combined result that does not fit its final type, %s",
                    dtype_name(record->final_dtype));
    return 0;
}

int combination_write(struct combination *combination, enum cut cut, struct sink *out)
{
    struct record *record = &combination->record;
    const struct runs *total = &combination->values.total;
    struct buffer *narrowed = &combination->values.addend.values;

    if (counts_terms(record) && divide_by_terms(combination, cut) < 0)
        return -1;

    size_t count = total->values.size / sizeof(union value);
    if (buffer_prepare(narrowed, count, dtype_size(record->final_dtype)) < 0)
        return -1;
    convert(ISA_PORTABLE, record->final_dtype, narrowed->data, record->dtype, total->values.data,
            count);
    if (check_narrowed(record, &combination->values) < 0)
        return -1;
    record->dtype = record->final_dtype;
    record->partial = PARTIAL_NONE;

    struct piece piece =
        runs_piece(total, shape_product(&record->shape, 0), dtype_size(record->dtype));
    piece.data = narrowed->data;
    return sink_begin(out, record) < 0 || sink_put(out, &piece) < 0 ? -1 : sink_end(out);
}

static void merge_arrays_free(struct merge_arrays *arrays)
{
    runs_free(&arrays->total);
    runs_free(&arrays->addend);
    runs_free(&arrays->merged);
}

void combination_free(struct combination *combination)
{
    record_free(&combination->record);
    merge_arrays_free(&combination->values);
    merge_arrays_free(&combination->squares);
}
