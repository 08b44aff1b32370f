/* The passes over f32, for every ISA. */
#ifndef KERNELS_SCALE_RESAMPLE_REALS_H
#define KERNELS_SCALE_RESAMPLE_REALS_H

#include <math.h>

#include "kernels/scale/resample_vectors.h"

typedef float floats __attribute__((vector_size(sizeof(simd_vector))));
typedef int32_t integers __attribute__((vector_size(sizeof(simd_vector))));
typedef uint32_t word_pairs __attribute__((vector_size(sizeof(simd_vector))));

enum {
    BLOCK_VECTORS = RESAMPLE_BLOCK / LANES,

    /* Vectors of sums at a time, to hide the latency of additions. Outputs that have weights of
     * their own need two pointers each, which allows fewer. */
    CHAINS = 8,
    SEPARATE_CHAINS = 4,
    MOST_VECTORS = MOST_CHANNELS * COLUMN > CHAINS ? MOST_CHANNELS *COLUMN : CHAINS
};

/* Transposes a v128 of each of LANES rows. Samples of u16 go in pairs, and are widened after. */
KERNEL_INLINE void load_part(floats *out, const void *const *rows, size_t at, size_t sample_size)
{
    simd_vector v[SIDE];

    KERNEL_UNROLLED
    for (size_t i = 0; i < SIDE; i++)
        v[i] = load_rows(rows + i, SIDE, at);
    transpose_v128s(UNIT, v);
    KERNEL_UNROLLED
    for (size_t i = 0; i < SIDE; i++) {
        if (sample_size == sizeof(float)) {
            out[i * COLUMN] = (floats)v[i];
            continue;
        }
        out[2 * i * COLUMN] = __builtin_convertvector((integers)v[i] & UINT16_MAX, floats);
        out[(2 * i + 1) * COLUMN] =
            __builtin_convertvector((integers)((word_pairs)v[i] >> 16), floats);
    }
}

/* This fetches the first quarter of tile->ahead, and the sums fetch the rest, so that memory is
 * busy for most of the time. */
KERNEL_INLINE void load_real_columns(const struct resample_tile *tile, size_t sample_size)
{
    const struct resample_tile own = *tile; /* no store can alias its rows */
    size_t size = own.inputs.count * own.channels * sample_size;
    struct prefetcher prefetcher = {own.ahead, V128_SIZE / 4};

    for (size_t part = 0; part < COLUMN; part++) {
        for (size_t at = 0; at < size; at += V128_SIZE) {
            load_part((floats *)own.transposed + at / sample_size * COLUMN + part,
                      own.rows + part * LANES, at, sample_size);
            prefetch_more(&prefetcher, LANES);
        }
    }
}

KERNEL_INLINE void add_term(floats *sums, size_t vectors, const floats *term, float weight)
{
    KERNEL_UNROLLED
    for (size_t i = 0; i < vectors; i++)
        sums[i] += weight * term[i];
}

/* Term k is the `vectors` at in + offsets[k], or without offsets the k-th such run from `in`. */
KERNEL_INLINE void sum_reals(floats *totals, size_t vectors, const char *in, const size_t *offsets,
                             const float *weights, size_t count)
{
    for (size_t start = 0; start < count; start += RESAMPLE_CHAIN) {
        size_t end = size_min(start + RESAMPLE_CHAIN, count);
        floats chain[MOST_VECTORS] = {0};

        for (size_t k = start; k < end; k++)
            add_term(chain, vectors,
                     offsets ? (const floats *)(in + offsets[k]) : (const floats *)in + k * vectors,
                     weights[k]);
        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++)
            totals[i] = start > 0 ? totals[i] + chain[i] : chain[i];
    }
}

/* The sums of a tile. A pixel of the input or the output is `vectors` vectors. */
struct columns {
    struct taps taps;
    const floats *in;
    floats *out;
    size_t first_input;
    size_t first_output;
    size_t vectors;
    struct prefetcher prefetcher;
};

KERNEL_INLINE const floats *terms_of(const struct columns *columns, size_t x)
{
    return columns->in + (columns->taps.spans[x].first - columns->first_input) * columns->vectors;
}

KERNEL_INLINE floats *sums_of(const struct columns *columns, size_t x)
{
    return columns->out + (x - columns->first_output) * columns->vectors;
}

/* Sums every output from x to `end` that has the phase of x in the period, and so its weights,
 * `outputs` at a time. */
KERNEL_INLINE void sum_phase(struct columns *columns, size_t x, size_t end, size_t outputs)
{
    const struct taps *taps = &columns->taps;
    const float *weights = taps->reals + x * taps->stride;
    const floats *in = terms_of(columns, x);
    floats *out = sums_of(columns, x);
    size_t vectors = columns->vectors;
    size_t in_step = taps->period.inputs * vectors;
    size_t out_step = taps->period.outputs * vectors;
    size_t count = taps->spans[x].count;

    for (; x < end; x += outputs * taps->period.outputs) {
        floats sums[MOST_VECTORS] = {0};

        for (size_t k = 0; k < count; k++) {
            KERNEL_UNROLLED
            for (size_t i = 0; i < outputs; i++)
                add_term(sums + i * vectors, vectors, in + i * in_step + k * vectors, weights[k]);
        }
        KERNEL_UNROLLED
        for (size_t i = 0; i < outputs * vectors; i++)
            out[i / vectors * out_step + i % vectors] = sums[i];
        in += outputs * in_step;
        out += outputs * out_step;
        prefetch_more(&columns->prefetcher, outputs);
    }
}

/* Sums `outputs` from x on. Each takes as many terms as the longest, and the extra ones have weight
 * 0. That changes no bit of a sum unless it makes it NaN, and then the result has one too. */
KERNEL_INLINE floats sum_padded(const struct columns *columns, size_t x, size_t outputs)
{
    const struct taps *taps = &columns->taps;
    const float *weights = taps->reals + x * taps->stride;
    size_t vectors = columns->vectors;
    const floats *in[SEPARATE_CHAINS];
    floats sums[MOST_VECTORS] = {0};
    floats total = {0};

    KERNEL_UNROLLED
    for (size_t i = 0; i < outputs; i++)
        in[i] = terms_of(columns, x + i);
    for (size_t k = 0; k < taps->longest; k++) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < outputs; i++)
            add_term(sums + i * vectors, vectors, in[i] + k * vectors,
                     weights[i * taps->stride + k]);
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < outputs * vectors; i++) {
        sums_of(columns, x)[i] = sums[i];
        total += sums[i];
    }
    return total;
}

KERNEL_INLINE bool has_nan(floats values)
{
    bool found = false;

    for (size_t i = 0; i < LANES; i++)
        found |= isnan(values[i]) != 0;
    return found;
}

/* Sums outputs whatever their weights: several at a time if it can, and else one by one. */
KERNEL_INLINE void sum_any(struct columns *columns, size_t first, size_t end)
{
    const struct taps *taps = &columns->taps;
    size_t outputs = SEPARATE_CHAINS / columns->vectors;
    size_t x = first;
    floats total = {0};

    for (; outputs > 1 && taps->longest <= RESAMPLE_CHAIN && x + outputs <= end; x += outputs) {
        total += sum_padded(columns, x, outputs);
        prefetch_more(&columns->prefetcher, outputs);
    }
    for (x = has_nan(total) ? first : x; x < end; x++) {
        sum_reals(sums_of(columns, x), columns->vectors, (const char *)terms_of(columns, x), NULL,
                  taps->reals + x * taps->stride, taps->spans[x].count);
        prefetch_more(&columns->prefetcher, 1);
    }
}

KERNEL_INLINE void sum_pixels(const struct resample_tile *tile, size_t channels)
{
    size_t quarter = tile->ahead_size / 4;
    struct columns columns = {
        .taps = *tile->taps,
        .in = tile->transposed,
        .out = tile->sums,
        .first_input = tile->inputs.first,
        .first_output = tile->outputs.first,
        .vectors = channels * COLUMN,
        .prefetcher = {tile->ahead + quarter, 3 * quarter / tile->outputs.count},
    };
    const struct period *period = &columns.taps.period;
    size_t together = size_max(CHAINS / columns.vectors, 1);
    size_t end = tile->outputs.first + tile->outputs.count;
    size_t first = size_clamp(period->within.first, tile->outputs.first, end);
    size_t last = size_clamp(period->within.first + period->within.count, first, end);

    last -= (last - first) % (together * period->outputs);
    if (first > tile->outputs.first)
        sum_any(&columns, tile->outputs.first, first);
    for (size_t x = first; x < size_min(first + period->outputs, last); x++)
        sum_phase(&columns, x, last, together);
    if (last < end)
        sum_any(&columns, last, end);
}

static void across_transposed(const struct resample_tile *tile)
{
    if (tile->channels == 1)
        sum_pixels(tile, 1);
    else if (tile->channels == 2)
        sum_pixels(tile, 2);
    else if (tile->channels == 3)
        sum_pixels(tile, 3);
    else
        sum_pixels(tile, 4);
    transpose_back(tile, RESAMPLE_BAND, tile->line_size);
}

static void across_reals(const struct resample_tile *tile)
{
    load_real_columns(tile, sizeof(float));
    across_transposed(tile);
}

static void across_words(const struct resample_tile *tile)
{
    load_real_columns(tile, sizeof(uint16_t));
    across_transposed(tile);
}

/* real_canonical, of a vector. */
KERNEL_INLINE void store_reals(char *out, floats sums)
{
    integers is_nan = ((integers)sums & INT32_MAX) > (integers)((floats){0} + INFINITY);
    integers bits = ((integers)sums & ~is_nan) | ((integers)((floats){0} + NAN) & is_nan);

    memcpy(out, &bits, sizeof bits);
}

/* quantize, of two vectors. Sums of u16 are finite, and far within the range of an i32. */
KERNEL_INLINE void store_words(char *out, const floats *sums, uint16_t largest)
{
    integers whole[] = {__builtin_convertvector(sums[0] + 0.5F, integers),
                        __builtin_convertvector(sums[1] + 0.5F, integers)};

#ifdef __AVX2__
    simd_vector words = SIMD(packus_epi32)((simd_vector)whole[0], (simd_vector)whole[1]);

    store_vector(out, sort_packed(SIMD(min_epu16)(words, SIMD(set1_epi16)((int16_t)largest))));
#else
    int32_t values[2 * LANES];

    memcpy(values, whole, sizeof values);
    KERNEL_ROLLED
    for (size_t i = 0; i < 2 * (size_t)LANES; i++) {
        int32_t value = values[i] > 0 ? values[i] : 0;

        ((uint16_t *)out)[i] = (uint16_t)(value < largest ? value : largest);
    }
#endif
}

/* Does as many runs of `vectors` as there are from sample `at` on, and returns their end. */
KERNEL_INLINE size_t down_runs(char *out, size_t sample_size, const struct resample_lines *lines,
                               size_t at, size_t vectors)
{
    const struct resample_lines own = *lines;
    const float *weights = own.taps->reals + own.output * own.taps->stride;
    size_t count = own.taps->spans[own.output].count;
    size_t samples = size_round_up(own.samples, RESAMPLE_BLOCK);

    for (; at + vectors * LANES <= samples; at += vectors * LANES) {
        floats sums[MOST_VECTORS] = {0};

        sum_reals(sums, vectors, own.ring + at * sizeof(float), own.offsets, weights, count);
        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            char *to = out + (at + i * LANES) * sample_size;

            if (sample_size == sizeof(float))
                store_reals(to, sums[i]);
            else if (i % 2 == 0)
                store_words(to, sums + i, own.largest);

            /* For the next tile. A store that misses the cache delays all stores after it. */
            if (i * LANES * sample_size % CACHE_LINE == 0)
                __builtin_prefetch(to + samples * sample_size, 1);
        }
    }
    return at;
}

KERNEL_INLINE void down_samples(void *out, size_t sample_size, const struct resample_lines *lines)
{
    size_t at = 0;

    KERNEL_UNROLLED
    for (size_t vectors = CHAINS; vectors > 0; vectors -= BLOCK_VECTORS)
        at = down_runs(out, sample_size, lines, at, vectors);
}

static void down_reals(void *out, const struct resample_lines *lines)
{
    down_samples(out, sizeof(float), lines);
}

static void down_words(void *out, const struct resample_lines *lines)
{
    down_samples(out, sizeof(uint16_t), lines);
}

#endif
