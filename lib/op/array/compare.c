#include "op/array/compare.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernels/array/convert.h"
#include "op/array/columns.h"
#include "stream/segment.h"

/* Elements that are compared at a time, as doubles within the level 1 cache. */
enum {
    STEP = 1024
};

struct side {
    struct source *source;
    bool ended; /* the stream */
    struct segment_reader reader;
    struct segment rest;
    const void *step; /* the elements that are being compared */
};

struct comparer {
    struct side a;
    struct side b;
    struct tolerance tolerance;
    bool measure;
    struct comparison *result;
    long double difference_squares;
    long double b_squares;

    /* Of the current record. */
    uint64_t record;
    uint64_t unlike;
    uint64_t first_unlike;
    long double first_a;
    long double first_b;
    double worst; /* among the pairs that differ; infinite if one of a pair is not finite */
    uint64_t worst_at;
};

static enum dtype type_of(const struct side *side)
{
    return side->source->record.dtype;
}

static bool fit_doubles(const struct comparer *comparer)
{
    enum dtype a = type_of(&comparer->a);
    enum dtype b = type_of(&comparer->b);

    return a != DTYPE_I64 && a != DTYPE_U64 && b != DTYPE_I64 && b != DTYPE_U64;
}

/* A long double holds every value of every type, 64-bit integers included. */
static long double exact_value(const struct side *side, size_t index, double rounded)
{
    if (type_of(side) == DTYPE_I64)
        return (long double)((const int64_t *)side->step)[index];
    if (type_of(side) == DTYPE_U64)
        return (long double)((const uint64_t *)side->step)[index];
    return rounded;
}

/* In doubles, as NumPy's isclose: in a wider type, 0.3 times 10 would fall short of 3. */
static inline bool is_within(struct tolerance tolerance, double difference, double b)
{
    return (difference <= tolerance.absolute + tolerance.relative * fabs(b)) &
           (difference <= DBL_MAX);
}

static void compare_pair(struct comparer *comparer, long double a, long double b, uint64_t at)
{
    if (a == b || (isnan(a) && isnan(b)))
        return;

    double difference = fit_doubles(comparer) ? fabs((double)a - (double)b) : (double)fabsl(a - b);
    if (isfinite(a) && isfinite(b)) {
        comparer->difference_squares += (a - b) * (a - b);
        comparer->result->largest = fmax(comparer->result->largest, difference);
    } else {
        difference = HUGE_VAL;
    }
    if (is_within(comparer->tolerance, difference, (double)b))
        return;
    if (comparer->unlike++ == 0) {
        comparer->first_unlike = at;
        comparer->first_a = a;
        comparer->first_b = b;
    }
    if (difference > comparer->worst) {
        comparer->worst = difference;
        comparer->worst_at = at;
    }
}

/* A quick test that leaves NaN and infinities to compare_pair. */
static bool all_within(struct tolerance tolerance, const double *a, const double *b, size_t count)
{
    bool alike = true;

    for (size_t i = 0; i < count; i++)
        alike &= is_within(tolerance, fabs(a[i] - b[i]), b[i]);
    return alike;
}

static void compare_step(struct comparer *comparer, uint64_t offset, size_t count)
{
    const struct side *a = &comparer->a;
    const struct side *b = &comparer->b;
    double of_a[STEP];
    double of_b[STEP];
    long double squares = 0;

    if (!comparer->measure && type_of(a) == type_of(b) &&
        memcmp(a->step, b->step, count * dtype_size(type_of(a))) == 0)
        return;
    convert(ISA_PORTABLE, DTYPE_F64, of_a, type_of(a), a->step, count);
    convert(ISA_PORTABLE, DTYPE_F64, of_b, type_of(b), b->step, count);
    if (!comparer->measure && fit_doubles(comparer) &&
        all_within(comparer->tolerance, of_a, of_b, count))
        return;
    for (size_t i = 0; i < count; i++) {
        squares += isfinite(of_b[i]) ? (long double)of_b[i] * of_b[i] : 0;
        compare_pair(comparer, exact_value(a, i, of_a[i]), exact_value(b, i, of_b[i]), offset + i);
    }
    comparer->b_squares += squares;
}

static int read_segment(struct side *side)
{
    return segment_read(&side->reader, &side->rest) < 0 ? source_locate(side->source) : 0;
}

/* How many elements from `offset` on are all stored, or all lie in a gap. */
static uint64_t run_length(const struct side *side, uint64_t offset)
{
    return side->rest.offset == offset ? side->rest.length : side->rest.offset - offset;
}

/* Sets `step` to those at `offset`. Returns whether that has used up the segment. */
static bool take_step(struct side *side, uint64_t offset, size_t count)
{
    static const uint64_t zeros[STEP];

    side->step = zeros;
    if (side->rest.offset > offset)
        return false;
    side->step = segment_split(&side->rest, count, dtype_size(type_of(side))).data;
    return side->rest.length == 0;
}

/* Goes as far as the shorter payload. What is a gap on both sides costs nothing. */
static int compare_payloads(struct comparer *comparer)
{
    struct side *a = &comparer->a;
    struct side *b = &comparer->b;
    bool a_spent = true;
    bool b_spent = true;

    segment_reader_start(&a->reader, a->source);
    segment_reader_start(&b->reader, b->source);
    for (;;) {
        if ((a_spent && read_segment(a) < 0) || (b_spent && read_segment(b) < 0))
            return -1;

        uint64_t offset = size_min(a->rest.offset, b->rest.offset);
        size_t count = size_min(size_min(run_length(a, offset), run_length(b, offset)), STEP);
        if (count == 0)
            return 0;
        a_spent = take_step(a, offset, count);
        b_spent = take_step(b, offset, count);
        compare_step(comparer, offset, count);
    }
}

/* Reads a record to its end, and gives its shape with the first axis known. */
static int finish_record(struct side *side, struct shape *shape)
{
    if (source_skip(side->source, UINT64_MAX) < 0 || block_check_faults() < 0)
        return source_locate(side->source);
    *shape = side->source->record.shape;
    shape->dims[0] = source_rows(side->source);
    return 0;
}

/* Enough digits to tell a value from its neighbours in its own type. */
static int digits_of(const struct side *side)
{
    if (!dtype_is_float(type_of(side)))
        return 20;
    return type_of(side) == DTYPE_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
}

static void report(struct comparer *comparer, const struct shape *a, const struct shape *b)
{
    struct comparison *result = comparer->result;

    result->alike = shape_equal(a, b, 0) && comparer->unlike == 0;
    if (!shape_equal(a, b, 0))
        snprintf(result->difference, sizeof result->difference,
                 "record %" PRIu64 ": shapes %s and %s", comparer->record,
                 shape_phrase(a, false).text, shape_phrase(b, false).text);
    else if (!result->alike)
        snprintf(result->difference, sizeof result->difference,
                 "record %" PRIu64 ": %" PRIu64 " of %" PRIu64
                 " elements, first at %s (%.*Lg and %.*Lg), most at %s (by %.3g)",
                 comparer->record, comparer->unlike, shape_product(a, 0),
                 shape_index_phrase(a, comparer->first_unlike).text, digits_of(&comparer->a),
                 comparer->first_a, digits_of(&comparer->b), comparer->first_b,
                 shape_index_phrase(a, comparer->worst_at).text, comparer->worst);
}

static bool report_other_columns(struct comparer *comparer)
{
    struct column_names a = column_names_of(&comparer->a.source->record);
    struct column_names b = column_names_of(&comparer->b.source->record);
    struct comparison *result = comparer->result;

    if (a.count < 2 || b.count < 2 || column_names_equal(a, b))
        return false;
    result->alike = false;
    snprintf(result->difference, sizeof result->difference, "record %" PRIu64 ": columns %s and %s",
             comparer->record, column_names_phrase(a).text, column_names_phrase(b).text);
    return true;
}

static int compare_records(struct comparer *comparer)
{
    struct shape a = comparer->a.source->record.shape;
    struct shape b = comparer->b.source->record.shape;
    bool other_columns = report_other_columns(comparer);

    if (!other_columns && shape_equal(&a, &b, 1) && compare_payloads(comparer) < 0)
        return -1;
    if (finish_record(&comparer->a, &a) < 0 || finish_record(&comparer->b, &b) < 0)
        return -1;
    if (!other_columns)
        report(comparer, &a, &b);
    return 0;
}

static int next_record(struct side *side)
{
    enum item item;

    do {
        if (source_next(side->source, &item) < 0)
            return source_locate(side->source);
    } while (item != ITEM_RECORD && item != ITEM_END);
    side->ended = item == ITEM_END;
    return !side->ended && column_names_settle(side->source) < 0 ? source_locate(side->source) : 0;
}

static int compare_streams(struct comparer *comparer)
{
    struct comparison *result = comparer->result;

    for (; result->alike; comparer->record++) {
        if (next_record(&comparer->a) < 0 || next_record(&comparer->b) < 0)
            return -1;
        if (comparer->a.ended || comparer->b.ended) {
            result->alike = comparer->a.ended && comparer->b.ended;
            snprintf(result->difference, sizeof result->difference,
                     "record %" PRIu64 ": only the %s has it", comparer->record,
                     comparer->a.ended ? "second" : "first");
            break;
        }
        if (compare_records(comparer) < 0)
            return -1;
    }
    return 0;
}

int compare(struct source *a, struct source *b, struct tolerance tolerance, bool measure,
            struct comparison *result)
{
    struct comparer comparer = {
        .a.source = a, .b.source = b, .tolerance = tolerance, .measure = measure, .result = result};

    *result = (struct comparison){.alike = true};
    int status = compare_streams(&comparer);
    if (comparer.difference_squares > 0)
        result->relative_norm = (double)sqrtl(comparer.difference_squares / comparer.b_squares);
    segment_reader_free(&comparer.a.reader);
    segment_reader_free(&comparer.b.reader);
    return status;
}
