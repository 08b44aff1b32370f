/* The kernels that every ISA compiles from the same source. Define LOOPS_ISA, VECTOR_SIZE in
 * bytes and PANEL_QUERIES first. The file then defines lane_mask. */
#ifndef KERNELS_SEARCH_LOOPS_H
#define KERNELS_SEARCH_LOOPS_H

#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/common/vector.h"
#include "kernels/search/kernels.h"

#define UNALIGNED_VECTOR(size) __attribute__((vector_size(size), aligned(1), may_alias))

typedef double doubles UNALIGNED_VECTOR(VECTOR_SIZE);
typedef float floats UNALIGNED_VECTOR(VECTOR_SIZE);
typedef int32_t integers UNALIGNED_VECTOR(VECTOR_SIZE);
typedef float half_of_floats UNALIGNED_VECTOR(VECTOR_SIZE / 2);
typedef float four_floats UNALIGNED_VECTOR(V128_SIZE);

enum {
    DOUBLE_LANES = VECTOR_SIZE / sizeof(double),
    FLOAT_LANES = VECTOR_SIZE / sizeof(float),
    SUM_VECTORS = SCORE_LANES / DOUBLE_LANES,
    SUMS_AT_ONCE = 12 / SUM_VECTORS, /* so they stay in registers */
    PANEL_VECTORS = PANEL_QUERIES / FLOAT_LANES,
    LINE_TERMS = 4, /* bytes of each query in a line of a panel */
    LINE_SIZE = PANEL_QUERIES * LINE_TERMS,

    FRACTION_BITS = 8, /* that `round` keeps, to measure its error */
    HALF_CHUNK = 256,  /* elements of f16 that are converted at a time */
};

/* A bit for each lane of a comparison. */
KERNEL_INLINE uint64_t lane_mask(integers lanes);

KERNEL_INLINE integers repeat_terms(const uint8_t *terms)
{
    int32_t word;

    memcpy(&word, terms, sizeof word);
    return (integers){0} + word;
}

#define DOUBLES_AT(pointer) (*(const doubles *)(pointer))
#define FLOATS_AT(pointer) (*(const floats *)(pointer))

#define WIDEN(type, out, in, count)      \
    for (size_t j = 0; j < (count); j++) \
    (out)[j] = ((const type *)(in))[j]

static void widen_f16(double *restrict out, const uint16_t *in, size_t count)
{
    float chunk[HALF_CHUNK];

    for (size_t first = 0; first < count; first += HALF_CHUNK) {
        size_t part = size_min(count - first, HALF_CHUNK);

        convert(LOOPS_ISA, DTYPE_F32, chunk, DTYPE_F16, in + first, part);
        WIDEN(float, out + first, chunk, part);
    }
}

static void widen_bf16(double *restrict out, const uint16_t *in, size_t count)
{
    for (size_t j = 0; j < count; j++)
        out[j] = float_from_bits((uint32_t)in[j] << 16);
}

static void widen(double *restrict out, enum dtype dtype, const void *in, size_t count)
{
    if (dtype == DTYPE_F32)
        WIDEN(float, out, in, count);
    else if (dtype == DTYPE_U8)
        WIDEN(uint8_t, out, in, count);
    else if (dtype == DTYPE_I8)
        WIDEN(int8_t, out, in, count);
    else if (dtype == DTYPE_F16)
        widen_f16(out, in, count);
    else if (dtype == DTYPE_BF16)
        widen_bf16(out, in, count);
    else
        convert(LOOPS_ISA, DTYPE_F64, out, dtype, in, count);
}

KERNEL_INLINE double add_lanes(doubles sums[SUM_VECTORS])
{
    double lanes[DOUBLE_LANES];

    KERNEL_UNROLLED
    for (size_t half = SUM_VECTORS / 2; half > 0; half /= 2) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < half; i++)
            sums[i] += sums[i + half];
    }
    memcpy(lanes, sums, sizeof lanes);
    KERNEL_UNROLLED
    for (size_t half = DOUBLE_LANES / 2; half > 0; half /= 2) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    }
    return lanes[0];
}

KERNEL_INLINE void sum_terms(double *out, const double *one, const double *const *others,
                             size_t count, size_t length, bool is_distance)
{
    doubles sums[SUMS_AT_ONCE][SUM_VECTORS] = {0};

    for (size_t j = 0; j < length; j += SCORE_LANES) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < SUM_VECTORS; i++) {
            doubles left = DOUBLES_AT(one + j + i * DOUBLE_LANES);

            KERNEL_UNROLLED
            for (size_t n = 0; n < count; n++) {
                doubles right = DOUBLES_AT(others[n] + j + i * DOUBLE_LANES);

                sums[n][i] += is_distance ? (left - right) * (left - right) : left * right;
            }
        }
    }
    KERNEL_UNROLLED
    for (size_t n = 0; n < count; n++)
        out[n] = add_lanes(sums[n]);
}

static double dot(const double *a, const double *b, size_t length)
{
    double sum;

    sum_terms(&sum, a, &b, 1, length, false);
    return sum;
}

/* The loop over `part` makes a kernel for each count. */
static void sum_each(double *out, const double *one, const double *const *others, size_t count,
                     size_t length, bool is_distance)
{
    for (size_t done = 0; done < count; done += SUMS_AT_ONCE) {
        KERNEL_UNROLLED
        for (size_t part = 1; part <= SUMS_AT_ONCE; part++) {
            if (part != size_min(count - done, SUMS_AT_ONCE))
                continue;
            if (is_distance)
                sum_terms(out + done, one, others + done, part, length, true);
            else
                sum_terms(out + done, one, others + done, part, length, false);
        }
    }
}

static struct centered_sums center(float *out, const double *values,
                                   const struct centering *centering, size_t length)
{
    const struct centering with = *centering;
    doubles squares[SUM_VECTORS] = {0};
    doubles weighted[SUM_VECTORS] = {0};

    for (size_t j = 0; j < length; j += SCORE_LANES) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < SUM_VECTORS; i++) {
            size_t at = j + i * DOUBLE_LANES;
            doubles value = (DOUBLES_AT(values + at) * with.factor - DOUBLES_AT(with.center + at)) *
                            DOUBLES_AT(with.scales + at);

            squares[i] += value * value;
            weighted[i] += value * DOUBLES_AT(with.weights + at);
            *(half_of_floats *)(out + at) = __builtin_convertvector(value, half_of_floats);
        }
    }
    return (struct centered_sums){add_lanes(squares), add_lanes(weighted)};
}

/* The bits of magnitudes are in their order, and a maximum of integers is vectorised. */
static float largest_magnitude(const float *values, size_t length)
{
    int32_t largest = 0;

    for (size_t j = 0; j < length; j++) {
        int32_t bits = (int32_t)(float_bits(values[j]) & INT32_MAX);

        largest = bits > largest ? bits : largest;
    }
    return float_from_bits((uint32_t)largest);
}

/* The largest norm of the terms of a 16-bit sum. */
static float largest_segment_norm(const float *values, size_t length)
{
    float largest = 0;

    for (size_t first = 0; first < length; first += TILE_SEGMENT) {
        size_t end = size_min(first + TILE_SEGMENT, length);
        four_floats sums = {0};

        for (size_t j = first; j < end; j += SCORE_LANES) {
            const four_floats *at = (const four_floats *)(values + j);

            sums += (at[0] * at[0] + at[1] * at[1]) + (at[2] * at[2] + at[3] * at[3]);
        }
        largest = sums[0] + sums[1] > largest ? sums[0] + sums[1] : largest;
        largest = sums[2] + sums[3] > largest ? sums[2] + sums[3] : largest;
    }
    return sqrtf(largest);
}

static struct rounding round_to_bytes(uint8_t *restrict out, const float *values, size_t length,
                                      const struct byte_format *format, float least_step)
{
    const int32_t unit = 1 << FRACTION_BITS;
    const int32_t offset = format->row_offset;
    float step = largest_magnitude(values, length) / (float)format->largest + least_step;
    int32_t squares = 0;

    /* Rounding 32 terms adds at most 2.9 to their norm. */
    if (format->short_sums)
        step = fmaxf(step, largest_segment_norm(values, length) / 178);

    float factor = (float)unit / step;
    for (size_t j = 0; j < length; j++) {
        int32_t raised = (int32_t)(values[j] * factor) + unit / 2;
        int32_t rest = (raised & (unit - 1)) - unit / 2;

        out[j] = (uint8_t)((raised >> FRACTION_BITS) + offset);
        squares += rest * rest;
    }

    /* The conversion to an integer has dropped less than 1 from each term. */
    return (struct rounding){step, (sqrtf((float)squares) + sqrtf((float)length)) / factor};
}

KERNEL_INLINE floats magnitude(floats values)
{
    return (floats)((integers)values & INT32_MAX);
}

/* At least what a column that is kept in f32 adds to the score. */
KERNEL_INLINE floats column_bound(floats query, float row, bool is_distance)
{
    if (!is_distance)
        return query * row + magnitude(query * row) * BOUND_MARGIN;

    floats gap = magnitude(query - row) - (magnitude(query) + fabsf(row)) * BOUND_MARGIN;
    gap = (floats)((integers)gap & (gap > 0));
    return gap * gap * -0.5F;
}

/* kernels/search/gpu/search_select.c has the same formula. */
KERNEL_INLINE bool select_with(const struct tile *tile, uint64_t masks[TILE_ROWS], unsigned columns,
                               bool is_distance)
{
    const struct tile_bounds *queries = tile->queries;
    uint64_t any = 0;

    for (size_t r = 0; r < TILE_ROWS; r++) {
        const struct search_bound *row = &tile->rows[r];
        uint64_t mask = 0;

        KERNEL_UNROLLED
        for (size_t q = 0; q < PANEL_QUERIES; q += FLOAT_LANES) {
            floats product =
                __builtin_convertvector(*(const integers *)&tile->products[r][q], floats);
            floats bound = product * (FLOATS_AT(queries->step + q) * row->step) +
                           (FLOATS_AT(queries->norm + q) * row->error +
                            (FLOATS_AT(queries->error + q) * row->norm + row->bias));

            for (unsigned c = 0; c < columns; c++)
                bound +=
                    column_bound(FLOATS_AT(queries->columns[c] + q), row->columns[c], is_distance);
            mask |= lane_mask(bound >= FLOATS_AT(tile->limits + q)) << q;
        }
        masks[r] = mask;
        any |= mask;
    }
    return any != 0;
}

static bool select_pairs(const struct tile *tile, uint64_t masks[TILE_ROWS])
{
    if (tile->float_columns == 0)
        return select_with(tile, masks, 0, false);
    return tile->is_distance ? select_with(tile, masks, tile->float_columns, true)
                             : select_with(tile, masks, tile->float_columns, false);
}

/* The members of a struct search_kernels that this file defines. */
#define SEARCH_LOOPS                                                                  \
    .isa = LOOPS_ISA, .widen = widen, .dot = dot, .sums = sum_each, .center = center, \
    .round = round_to_bytes, .panel_queries = PANEL_QUERIES, .select = select_pairs

#endif
