#include "op/array/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernels/cpu/convert.h"

enum {
    BLOCK_LENGTH = 128 * 1024,
    STEP = 1024
};

struct side {
    struct source *source;
    struct block block;
    bool ended;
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
    uint64_t compared;
    uint64_t unlike;
    uint64_t first_unlike;
    long double first_a;
    long double first_b;
    double worst; /* of the unlike; infinite if one of a pair is not finite */
    uint64_t worst_at;
};

/* A long double holds every value of every type, 64-bit integers included. */
static long double exact_value(const struct side *side, size_t index, double rounded)
{
    const void *data = side->block.data;

    if (side->source->record.dtype == DTYPE_I64)
        return (long double)((const int64_t *)data)[index];
    if (side->source->record.dtype == DTYPE_U64)
        return (long double)((const uint64_t *)data)[index];
    return rounded;
}

static void compare_pair(struct comparer *comparer, long double a, long double b, uint64_t at)
{
    long double difference = fabsl(a - b);

    if (a == b || (isnan(a) && isnan(b)))
        return;
    if (isfinite(difference)) {
        comparer->difference_squares += difference * difference;
        if (difference > comparer->result->largest)
            comparer->result->largest = (double)difference;
        if (difference <= comparer->tolerance.absolute + comparer->tolerance.relative * fabsl(b))
            return;
    }
    if (comparer->unlike++ == 0) {
        comparer->first_unlike = at;
        comparer->first_a = a;
        comparer->first_b = b;
    }

    double size = isfinite(difference) ? (double)difference : HUGE_VAL;
    if (size > comparer->worst) {
        comparer->worst = size;
        comparer->worst_at = at;
    }
}

static void widen(const struct side *side, size_t first, size_t count, double *values)
{
    enum dtype dtype = side->source->record.dtype;

    convert(ISA_PORTABLE, DTYPE_F64, values, dtype, side->block.data + first * dtype_size(dtype),
            count);
}

static bool fits_double(const struct side *side)
{
    return side->source->record.dtype != DTYPE_I64 && side->source->record.dtype != DTYPE_U64;
}

/* A quick test that leaves NaN, infinities and 64-bit integers to compare_pair. */
static bool plainly_alike(const struct comparer *comparer, const double *a, const double *b,
                          size_t count)
{
    struct tolerance tolerance = comparer->tolerance;
    bool alike = fits_double(&comparer->a) && fits_double(&comparer->b);

    for (size_t i = 0; i < count; i++)
        alike &= fabs(a[i] - b[i]) - tolerance.relative * fabs(b[i]) <= tolerance.absolute;
    return alike;
}

static void compare_step(struct comparer *comparer, size_t first, size_t count)
{
    double a[STEP];
    double b[STEP];
    long double squares = 0;

    widen(&comparer->a, first, count, a);
    widen(&comparer->b, first, count, b);
    if (!comparer->measure && plainly_alike(comparer, a, b, count))
        return;
    for (size_t i = 0; i < count; i++) {
        squares += isfinite(b[i]) ? (long double)b[i] * b[i] : 0;
        compare_pair(comparer, exact_value(&comparer->a, first + i, a[i]),
                     exact_value(&comparer->b, first + i, b[i]), comparer->compared + first + i);
    }
    comparer->b_squares += squares;
}

static void compare_blocks(struct comparer *comparer, size_t count)
{
    const struct side *a = &comparer->a;
    const struct side *b = &comparer->b;
    enum dtype dtype = a->source->record.dtype;
    bool settled = !comparer->measure && count > 0 && dtype == b->source->record.dtype &&
                   memcmp(a->block.data, b->block.data, count * dtype_size(dtype)) == 0;

    for (size_t first = 0; !settled && first < count; first += STEP)
        compare_step(comparer, first, size_min(count - first, STEP));
    comparer->compared += count;
}

static int read_block(struct side *side, size_t *count)
{
    size_t size = dtype_size(side->source->record.dtype);

    if (source_fill(side->source, BLOCK_LENGTH * size, &side->block) < 0)
        return source_locate(side->source);
    block_prefetch(&side->block);
    *count = size_min(*count, side->block.size / size);
    return 0;
}

/* Passes over what is a gap between runs on both sides. */
static int skip_zeros(struct comparer *comparer)
{
    struct source *sources[] = {comparer->a.source, comparer->b.source};

    for (uint64_t count = 1; count > 0; comparer->compared += count) {
        count = UINT64_MAX;
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            uint64_t size;

            if (source_zeros_ahead(sources[i], &size) < 0)
                return source_locate(sources[i]);
            count = size_min(count, size / dtype_size(sources[i]->record.dtype));
        }
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            if (source_skip(sources[i], count * dtype_size(sources[i]->record.dtype)) < 0)
                return source_locate(sources[i]);
        }
    }
    return 0;
}

/* Reads a record to its end, and gives its shape with the first axis known. */
static int finish_record(struct side *side, struct shape *shape)
{
    if (source_skip(side->source, UINT64_MAX) < 0)
        return source_locate(side->source);
    *shape = side->source->record.shape;
    shape->dims[0] = source_rows(side->source);
    return 0;
}

/* Enough digits to tell a value from its neighbours in its own type. */
static int digits_of(const struct side *side)
{
    enum dtype dtype = side->source->record.dtype;

    if (!dtype_is_float(dtype))
        return 20;
    return dtype == DTYPE_F64 ? 17 : 9;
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
                 comparer->record, comparer->unlike, comparer->compared,
                 shape_index_phrase(a, comparer->first_unlike).text, digits_of(&comparer->a),
                 comparer->first_a, digits_of(&comparer->b), comparer->first_b,
                 shape_index_phrase(a, comparer->worst_at).text, comparer->worst);
}

static int compare_records(struct comparer *comparer)
{
    struct shape a = comparer->a.source->record.shape;
    struct shape b = comparer->b.source->record.shape;

    comparer->compared = 0;
    for (size_t count = BLOCK_LENGTH; count == BLOCK_LENGTH && shape_equal(&a, &b, 1);) {
        if (skip_zeros(comparer) < 0 || read_block(&comparer->a, &count) < 0 ||
            read_block(&comparer->b, &count) < 0)
            return -1;
        compare_blocks(comparer, count);
    }
    if (finish_record(&comparer->a, &a) < 0 || finish_record(&comparer->b, &b) < 0)
        return -1;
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
    return 0;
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
    block_free(&comparer.a.block);
    block_free(&comparer.b.block);
    return status;
}
