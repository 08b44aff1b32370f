#include "op/shard/combine.h"

#include <math.h>
#include <string.h>

#include "kernels/array/convert.h"
#include "stream/content.h"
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

static bool is_less(enum dtype dtype, union value a, union value b)
{
    if (dtype == DTYPE_F64)
        return a.f64 < b.f64;
    return dtype == DTYPE_I64 ? a.i64 < b.i64 : a.u64 < b.u64;
}

/* A NaN wins, as in NumPy. Returns false if an integer sum overflows. */
static bool fold(const struct record *record, union value *total, union value next)
{
    bool adds = record->partial == PARTIAL_SUM || record->partial == PARTIAL_MEAN;

    if (adds && record->dtype == DTYPE_I64)
        return !__builtin_add_overflow(total->i64, next.i64, &total->i64);
    if (adds && record->dtype == DTYPE_U64)
        return !__builtin_add_overflow(total->u64, next.u64, &total->u64);
    if (record->dtype == DTYPE_F64 && (adds || isnan(next.f64) || isnan(total->f64))) {
        total->f64 += next.f64;
        return true;
    }
    if (is_less(record->dtype, next, *total) == (record->partial == PARTIAL_MIN))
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

/* One element of a result that takes two records. */
struct pair {
    union value first;
    union value second;
};

/* The pairwise update of Chan, Golub and LeVeque, for a mean and a sum of squares about it. It
 * squares only differences of means, so a large common offset costs no digits. */
static struct pair join_deviations(struct pair total, uint64_t terms, struct pair next,
                                   uint64_t added)
{
    double share = (double)added / ((double)terms + (double)added);
    double shift = next.first.f64 - total.first.f64;

    total.first.f64 += shift * share;
    total.second.f64 =
        total.second.f64 + next.second.f64 + shift * (shift * ((double)terms * share));
    return total;
}

/* For an extreme and its position. The earlier one stays if they tie, or if it is NaN. */
static struct pair join_positions(const struct record *record, struct pair total, uint64_t terms,
                                  struct pair next)
{
    bool is_max = record->partial == PARTIAL_ARGMAX;
    bool beats = is_max ? is_less(record->dtype, total.first, next.first)
                        : is_less(record->dtype, next.first, total.first);

    if (record->dtype == DTYPE_F64 && isnan(next.first.f64))
        beats = !isnan(total.first.f64);
    next.second.u64 += terms;
    return beats ? next : total;
}

/* The addends stand for `added` terms, and the totals for those of the combination. */
static int merge_pairs(struct combination *combination, uint64_t added)
{
    const struct record *record = &combination->record;
    struct merge_arrays *firsts = &combination->values;
    struct merge_arrays *seconds = &combination->seconds;
    struct cursor first = cursor_of(&firsts->total);
    struct cursor next_first = cursor_of(&firsts->addend);
    struct cursor second = cursor_of(&seconds->total);
    struct cursor next_second = cursor_of(&seconds->addend);

    runs_clear(&firsts->merged);
    runs_clear(&seconds->merged);
    for (uint64_t at; (at = size_min(size_min(first.offset, next_first.offset),
                                     size_min(second.offset, next_second.offset))) != UINT64_MAX;) {
        struct pair total = {take(&first, at), take(&second, at)};
        struct pair next = {take(&next_first, at), take(&next_second, at)};

        total = record->partial == PARTIAL_STD
                    ? join_deviations(total, combination->terms, next, added)
                    : join_positions(record, total, combination->terms, next);
        if (runs_append(&firsts->merged, at, 1, &total.first, sizeof total.first) < 0 ||
            runs_append(&seconds->merged, at, 1, &total.second, sizeof total.second) < 0)
            return -1;
    }
    swap_runs(&firsts->total, &firsts->merged);
    swap_runs(&seconds->total, &seconds->merged);
    return 0;
}

static bool finds_position(const struct record *record)
{
    return record->partial == PARTIAL_ARGMIN || record->partial == PARTIAL_ARGMAX;
}

static bool has_second_record(const struct record *record)
{
    return record->partial == PARTIAL_STD || finds_position(record);
}

static bool counts_terms(const struct record *record)
{
    return content_of(record) & CONTENT_STATE;
}

static uint64_t terms_of(const struct record *record)
{
    int64_t terms = 0;

    tags_integers(&record->tags, "partial-terms", &terms, 1);
    return (uint64_t)terms;
}

/* Checks the current record against the first. */
static int match_first(struct record *first, bool holds_positions, struct source *source)
{
    const struct record *record = &source->record;

    if (dtype_size(record->dtype) != sizeof(union value))
        return fail("found a partial record of %s, expected f64, i64 or u64",
                    dtype_name(record->dtype));
    if (spool_settle(source) < 0 || (!first->partial && record_copy(first, record) < 0))
        return -1;
    if (record->partial != first->partial || record->final_dtype != first->final_dtype)
        return fail("found another kind of partial record than the shards before it have");

    struct record expected = *first;
    expected.dtype = holds_positions ? DTYPE_I64 : first->dtype;
    if (record_require_aligned(record, &expected) < 0)
        return -1;
    tags_keep_shared(&first->tags, &record->tags);
    return 0;
}

static int load_second(struct combination *combination, struct source *source)
{
    const struct record *record = &source->record;
    struct record *first = &combination->record;
    uint64_t terms = terms_of(record);
    enum item item;

    if (source_next(source, &item) < 0)
        return -1;
    if (item != ITEM_RECORD || record->partial != first->partial || record->lead_in ||
        terms_of(record) != terms)
        return fail("found %s of as many terms next",
                    finds_position(first)
                        ? "the extremes of an argmin or argmax, expected the positions"
                        : "the means of a deviation, expected the squares");
    return match_first(first, finds_position(first), source) < 0
               ? -1
               : load(&combination->seconds.addend, source);
}

int combination_add(struct combination *combination, struct source *source)
{
    struct record *first = &combination->record;
    bool counted = counts_terms(&source->record);
    bool is_empty = counted ? combination->terms == 0 : !first->partial;
    uint64_t added = counted ? terms_of(&source->record) : 0;
    int status = 0;

    if (match_first(first, false, source) < 0)
        return -1;
    if (first->partial == PARTIAL_COVARIANCE)
        return covariance_add_record(&combination->covariance, source, added);
    if (load(&combination->values.addend, source) < 0 ||
        (has_second_record(first) && load_second(combination, source) < 0))
        return -1;
    if (counted && added == 0)
        return 0;
    if (is_empty) {
        swap_runs(&combination->values.total, &combination->values.addend);
        swap_runs(&combination->seconds.total, &combination->seconds.addend);
    } else {
        status = has_second_record(first) ? merge_pairs(combination, added)
                                          : merge(&combination->values, first);
    }
    if (status == 0 && !size_add(combination->terms, added, &combination->terms))
        return fail("found 2^63 terms or more");
    return status;
}

/* Leaves the results in the totals of the values: means, deviations or positions. */
static int finish_counted(struct combination *combination, enum cut cut)
{
    struct record *record = &combination->record;
    struct runs *total = &combination->values.total;

    if (combination->terms == 0)
        return fail("found a partial result of no terms in any shard");
    tags_remove(&record->tags, "partial-terms");
    if (has_second_record(record))
        swap_runs(total, &combination->seconds.total);
    if (finds_position(record)) {
        record->dtype = DTYPE_I64;
        return 0;
    }

    double *values = (void *)total->values.data;
    for (size_t i = 0; i < total->values.size / sizeof *values; i++) {
        values[i] /= (double)combination->terms;
        if (record->partial == PARTIAL_STD)
            values[i] = sqrt(values[i]);
    }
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

static int write_covariance(struct combination *combination, struct sink *out)
{
    struct record *record = &combination->record;

    record->partial = PARTIAL_NONE;
    record->shape.dims[0]--;
    tags_remove(&record->tags, "partial-terms");
    if (sink_begin(out, record) < 0 || covariance_write(&combination->covariance, out) < 0)
        return -1;
    return sink_end(out);
}

int combination_write(struct combination *combination, enum cut cut, struct sink *out)
{
    struct record *record = &combination->record;
    const struct runs *total = &combination->values.total;
    struct buffer *narrowed = &combination->values.addend.values;

    if (record->partial == PARTIAL_COVARIANCE)
        return write_covariance(combination, out);
    if (counts_terms(record) && finish_counted(combination, cut) < 0)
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
    merge_arrays_free(&combination->seconds);
    covariance_free(&combination->covariance);
}
