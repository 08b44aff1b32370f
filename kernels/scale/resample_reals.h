/* The passes over f32, for AVX2 and AVX-512. */
#ifndef KERNELS_SCALE_RESAMPLE_REALS_H
#define KERNELS_SCALE_RESAMPLE_REALS_H

#include "kernels/scale/resample_x86.h"

typedef float floats __attribute__((vector_size(sizeof(simd_vector))));

enum {
    BLOCK_VECTORS = RESAMPLE_BLOCK / LANES,
    CHAINS = 4 /* of additions at a time, which hide most of their latency */
};

/* From f32, or from u16, which are transposed in pairs and only then widened. */
KERNEL_INLINE void load_real_columns(const struct resample_tile *tile, size_t sample_size)
{
    const struct resample_tile own = *tile; /* no store can alias its rows */
    size_t size = own.inputs.count * own.channels * sample_size;

    for (size_t part = 0; part < COLUMN; part++) {
        floats *out = (floats *)own.transposed + part;

        for (size_t at = 0; at < size; at += V128_SIZE, out += V128_SIZE / sample_size * COLUMN) {
            simd_vector v[SIDE];

            KERNEL_UNROLLED
            for (size_t i = 0; i < SIDE; i++)
                v[i] = load_rows(own.rows + part * LANES + i, SIDE, at);
            transpose_v128s(UNIT, v);
            KERNEL_UNROLLED
            for (size_t i = 0; i < SIDE; i++) {
                if (sample_size == sizeof(float)) {
                    out[i * COLUMN] = (floats)v[i];
                    continue;
                }
                out[2 * i * COLUMN] = SIMD(cvtepi32_ps)(v[i] & SIMD(set1_epi32)(UINT16_MAX));
                out[(2 * i + 1) * COLUMN] = SIMD(cvtepi32_ps)(SIMD(srli_epi32)(v[i], 16));
            }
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
        floats chain[MOST_CHANNELS * COLUMN] = {0};

        for (size_t k = start; k < end; k++)
            add_term(chain, vectors,
                     offsets ? (const floats *)(in + offsets[k]) : (const floats *)in + k * vectors,
                     weights[k]);
        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++)
            totals[i] = start > 0 ? totals[i] + chain[i] : chain[i];
    }
}

/* Sums `outputs` of one chain each side by side, as far as they all have terms. A weight of 0
 * cannot stand for a missing term, whose sample may be NaN. */
KERNEL_INLINE void sum_together(floats *out, size_t outputs, size_t vectors,
                                const struct taps *taps, size_t x, const floats *transposed,
                                size_t left)
{
    const struct span *spans = taps->spans + x;
    const float *weights = taps->reals + x * taps->stride;
    const floats *in[CHAINS];
    floats sums[CHAINS] = {0};
    size_t common = SIZE_MAX;

    KERNEL_UNROLLED
    for (size_t i = 0; i < outputs; i++) {
        in[i] = transposed + (spans[i].first - left) * vectors;
        common = size_min(common, spans[i].count);
    }
    for (size_t k = 0; k < common; k++) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < outputs; i++)
            add_term(sums + i * vectors, vectors, in[i] + k * vectors,
                     weights[i * taps->stride + k]);
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < outputs; i++) {
        for (size_t k = common; k < spans[i].count; k++)
            add_term(sums + i * vectors, vectors, in[i] + k * vectors,
                     weights[i * taps->stride + k]);
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < outputs * vectors; i++)
        out[i] = sums[i];
}

KERNEL_INLINE void sum_pixels(const struct resample_tile *tile, size_t channels)
{
    const struct taps taps = *tile->taps;
    const floats *transposed = tile->transposed;
    floats *out = tile->sums;
    size_t left = tile->inputs.first;
    size_t vectors = channels * COLUMN;
    size_t together = CHAINS / vectors;
    size_t x = tile->outputs.first;
    size_t end = x + tile->outputs.count;
    struct prefetcher prefetcher = prefetcher_for(tile);

    for (; together > 1 && taps.stride <= RESAMPLE_CHAIN && x + together <= end; x += together) {
        sum_together(out, together, vectors, &taps, x, transposed, left);
        out += together * vectors;
        KERNEL_UNROLLED
        for (size_t i = 0; i < together; i++)
            prefetch_more(&prefetcher);
    }
    for (; x < end; x++) {
        sum_reals(out, vectors, (const char *)(transposed + (taps.spans[x].first - left) * vectors),
                  NULL, taps.reals + x * taps.stride, taps.spans[x].count);
        out += vectors;
        prefetch_more(&prefetcher);
    }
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

static void down_reals(void *out, const struct resample_lines *lines)
{
    const struct resample_lines own = *lines;
    const float *weights = own.taps->reals + own.output * own.taps->stride;
    size_t count = own.taps->spans[own.output].count;
    size_t vectors = size_div_up(own.samples, RESAMPLE_BLOCK) * BLOCK_VECTORS;
    size_t at = 0;

    for (; at + CHAINS <= vectors; at += CHAINS)
        sum_reals((floats *)out + at, CHAINS, own.ring + at * sizeof(floats), own.offsets, weights,
                  count);
    for (; at < vectors; at += BLOCK_VECTORS)
        sum_reals((floats *)out + at, BLOCK_VECTORS, own.ring + at * sizeof(floats), own.offsets,
                  weights, count);
}

#endif
