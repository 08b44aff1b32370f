/* The passes over bytes, for AVX2 and AVX-512. Both multiply pairs of neighbours by pairs of
 * weights with vpmaddwd. Transposed input has a pixel and its right neighbour in each unit. A
 * column of results then has two rows in each unit, so transposing it back gives the pairs that the
 * second pass wants. */
#ifndef KERNELS_SCALE_RESAMPLE_BYTES_H
#define KERNELS_SCALE_RESAMPLE_BYTES_H

#include "kernels/scale/resample_vectors.h"

enum {
    OUTPUTS = 2 / COLUMN, /* at a time, as vectors of sums are packed in twos */
    MOST_UNROLLED = 13,
    MOST_HELD = 7
};

/* Puts each sample beside the same one of the next pixel. */
KERNEL_INLINE simd_vector pair_up(simd_vector bytes, size_t channels)
{
    static const int8_t orders[][16] = {
        [2] = {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15},
        [3] = {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11},
        [4] = {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15},
    };

    if (channels == 1)
        return bytes;
    return SIMD(shuffle_epi8)(bytes, broadcast_v128(orders[channels]));
}

/* Each pair of samples gets a column. If that is two vectors they have rows 0-3 and 8-11, then rows
 * 4-7 and 12-15, the order which packing the two undoes. */
KERNEL_INLINE void load_byte_columns(const struct resample_tile *tile, size_t channels)
{
    const struct resample_tile own = *tile; /* no store can alias its rows */
    const simd_vector zeros = {0};
    size_t pairs = channels == 3 ? 6 : 8; /* in a v128 */
    size_t samples = own.inputs.count * channels;

    for (size_t part = 0; part < COLUMN; part++) {
        simd_vector *out = (simd_vector *)own.transposed + part;

        for (size_t at = 0; at < samples; at += 2 * pairs, out += COLUMN * pairs) {
            simd_vector v[SIDE];

            KERNEL_UNROLLED
            for (size_t i = 0; i < SIDE; i++)
                v[i] =
                    pair_up(load_rows(own.rows + part * SIDE + i, RESAMPLE_BAND / V128_COUNT, at),
                            channels);

            simd_vector low01 = SIMD(unpacklo_epi16)(v[0], v[1]);
            simd_vector low23 = SIMD(unpacklo_epi16)(v[2], v[3]);
            simd_vector high01 = SIMD(unpackhi_epi16)(v[0], v[1]);
            simd_vector high23 = SIMD(unpackhi_epi16)(v[2], v[3]);
            v[0] = SIMD(unpacklo_epi32)(low01, low23);
            v[1] = SIMD(unpackhi_epi32)(low01, low23);
            v[2] = SIMD(unpacklo_epi32)(high01, high23);
            v[3] = SIMD(unpackhi_epi32)(high01, high23);
            KERNEL_UNROLLED
            for (size_t i = 0; i < pairs / 2; i++) {
                out[2 * i * COLUMN] = SIMD(unpacklo_epi8)(v[i], zeros);
                out[(2 * i + 1) * COLUMN] = SIMD(unpackhi_epi8)(v[i], zeros);
            }
        }
    }
}

KERNEL_INLINE simd_vector weight_pair(const int16_t *weights)
{
    int32_t both;

    memcpy(&both, weights, sizeof both);
    return SIMD(set1_epi32)(both);
}

KERNEL_INLINE simd_vector add_pairs(simd_vector sums, simd_vector pairs, simd_vector weights)
{
    sums = SIMD(add_epi32)(sums, SIMD(madd_epi16)(pairs, weights));
    /* Or GCC regroups the additions, and runs out of registers. */
    __asm__("" : "+v"(sums));
    return sums;
}

KERNEL_INLINE simd_vector narrow(simd_vector first, simd_vector second, simd_vector shift)
{
    return SIMD(packus_epi32)(SIMD(srav_epi32)(first, shift), SIMD(srav_epi32)(second, shift));
}

/* Gives the columns of i16 that two vectors of sums make. */
KERNEL_INLINE simd_vector pack_columns(simd_vector first, simd_vector second, simd_vector shift)
{
    simd_vector packed = SIMD(min_epu16)(narrow(first, second, shift), SIMD(set1_epi16)(UINT8_MAX));

    return OUTPUTS == 2 ? sort_packed(packed) : packed;
}

/* Every output takes all the pairs of its stride, so that the loop's branch is predicted. */
KERNEL_INLINE void sum_pairs(simd_vector *sums, size_t vectors, simd_vector half,
                             const simd_vector *in, const int16_t *weights, size_t pairs)
{
    KERNEL_UNROLLED
    for (size_t i = 0; i < vectors; i++)
        sums[i] = add_pairs(half, in[i], weight_pair(weights));
    KERNEL_UNROLLED
    for (size_t k = 1; k < pairs; k++) {
        simd_vector pair = weight_pair(weights + 2 * k);

        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++)
            sums[i] = add_pairs(sums[i], in[k * vectors + i], pair);
    }
}

KERNEL_INLINE void sum_bytes(const struct resample_tile *tile, size_t channels, size_t pairs)
{
    const struct taps *taps = tile->taps;
    const struct span *spans = taps->spans + tile->outputs.first;
    const int16_t *weights = taps->fixed + tile->outputs.first * 2 * pairs;
    const simd_vector *transposed = tile->transposed;
    const simd_vector shift = SIMD(set1_epi32)((int)taps->shift);
    const simd_vector half = SIMD(set1_epi32)(1 << taps->shift >> 1);
    size_t count = tile->outputs.count;
    size_t left = tile->inputs.first;
    size_t vectors = channels * COLUMN;
    simd_vector *out = tile->sums;
    struct prefetcher prefetcher = {tile->ahead, tile->ahead_size / count};

    for (size_t first = 0; first < count; first += OUTPUTS, out += channels) {
        simd_vector sums[2 * MOST_CHANNELS];

        KERNEL_UNROLLED
        for (size_t i = 0; i < OUTPUTS; i++) {
            size_t x = i == 0 ? first : size_min(first + i, count - 1);

            sum_pairs(sums + i * vectors, vectors, half,
                      transposed + (spans[x].first - left) / 2 * vectors, weights + x * 2 * pairs,
                      pairs);
            prefetch_more(&prefetcher, 1);
        }
        KERNEL_UNROLLED
        for (size_t i = 0; i < channels; i++)
            out[i] = pack_columns(sums[2 * i], sums[2 * i + 1], shift);
    }
}

/* With one channel, counting the pairs would cost as much as adding them. So each short length has
 * code of its own. */
static void sum_gray(const struct resample_tile *tile, size_t pairs)
{
    KERNEL_UNROLLED
    for (size_t length = 1; length <= MOST_UNROLLED; length++) {
        if (pairs == length)
            sum_bytes(tile, 1, length);
    }
    if (pairs > MOST_UNROLLED)
        sum_bytes(tile, 1, pairs);
}

KERNEL_INLINE void across_channels(const struct resample_tile *tile, size_t channels)
{
    load_byte_columns(tile, channels);
    if (channels == 1)
        sum_gray(tile, tile->taps->stride / 2);
    else
        sum_bytes(tile, channels, tile->taps->stride / 2);
}

static void across_bytes(const struct resample_tile *tile)
{
    if (tile->channels == 1)
        across_channels(tile, 1);
    else if (tile->channels == 2)
        across_channels(tile, 2);
    else if (tile->channels == 3)
        across_channels(tile, 3);
    else
        across_channels(tile, 4);
    transpose_back(tile, RESAMPLE_BAND / 2, 2 * tile->line_size);
}

KERNEL_INLINE void add_line(simd_vector *sums, const char *line, size_t at, simd_vector weights)
{
    KERNEL_UNROLLED
    for (size_t i = 0; i < SIDE; i++)
        sums[i] = add_pairs(sums[i], ((const simd_vector *)(line + at * UNIT))[i], weights);
}

/* Stores the bytes that packing four vectors of sums has left, or the first half if no more are
 * `wanted`. */
KERNEL_INLINE void store_packed(char *out, simd_vector bytes, size_t wanted)
{
#ifdef __AVX512BW__
    const simd_vector order =
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);

    _mm512_mask_storeu_epi32(out, wanted > RESAMPLE_BLOCK ? 0xffff : 0xff,
                             _mm512_permutexvar_epi32(order, bytes));
#else
    (void)wanted;
    store_vector(out,
                 _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
#endif
}

/* The lines and weights of the first `held` pairs stay in registers. */
KERNEL_INLINE void down_pairs(char *out, struct resample_lines lines, size_t held, size_t pairs)
{
    const int16_t *weights = lines.taps->fixed + lines.output * lines.taps->stride;
    const simd_vector shift = SIMD(set1_epi32)((int)lines.taps->shift);
    const simd_vector half = SIMD(set1_epi32)(1 << lines.taps->shift >> 1);
    const char *held_lines[MOST_HELD];
    simd_vector held_weights[MOST_HELD];

    KERNEL_UNROLLED
    for (size_t k = 0; k < held; k++) {
        held_lines[k] = lines.ring + lines.offsets[2 * k];
        held_weights[k] = weight_pair(weights + 2 * k);
    }
    for (size_t at = 0; at < lines.samples; at += sizeof(simd_vector)) {
        simd_vector sums[SIDE] = {half, half, half, half};

        KERNEL_UNROLLED
        for (size_t k = 0; k < held; k++)
            add_line(sums, held_lines[k], at, held_weights[k]);
        for (size_t k = held; k < pairs; k++)
            add_line(sums, lines.ring + lines.offsets[2 * k], at, weight_pair(weights + 2 * k));

        simd_vector bytes =
            SIMD(packus_epi16)(narrow(sums[0], sums[1], shift), narrow(sums[2], sums[3], shift));
        store_packed(out + at, bytes, lines.samples - at);
    }
}

static void down_bytes(void *out, const struct resample_lines *lines)
{
    struct span span = lines->taps->spans[lines->output];
    size_t pairs = size_div_up(span.first % 2 + span.count, 2);

    if (pairs == 1)
        down_pairs(out, *lines, 1, 1);
    else if (pairs == 2)
        down_pairs(out, *lines, 2, 2);
    else if (pairs == 3)
        down_pairs(out, *lines, 3, 3);
    else if (pairs < MOST_HELD)
        down_pairs(out, *lines, 4, pairs);
    else
        down_pairs(out, *lines, MOST_HELD, pairs);
}

KERNEL_INLINE void add_rows(simd_vector sums[SIDE], simd_vector upper, simd_vector lower,
                            simd_vector weights)
{
    const simd_vector zeros = {0};
    simd_vector front = SIMD(unpacklo_epi8)(upper, lower);
    simd_vector back = SIMD(unpackhi_epi8)(upper, lower);

    sums[0] = add_pairs(sums[0], SIMD(unpacklo_epi8)(front, zeros), weights);
    sums[1] = add_pairs(sums[1], SIMD(unpackhi_epi8)(front, zeros), weights);
    sums[2] = add_pairs(sums[2], SIMD(unpacklo_epi8)(back, zeros), weights);
    sums[3] = add_pairs(sums[3], SIMD(unpackhi_epi8)(back, zeros), weights);
}

static void ring_down_bytes(uint8_t *out, const struct resample_ring *ring, const struct taps *taps,
                            size_t output)
{
    struct span span = taps->spans[output];
    size_t pairs = size_div_up(span.first % 2 + span.count, 2);
    size_t stride = ring->stride;
    const uint8_t *top = ring->data + size_round_down(span.first, 2) % ring->rows * stride;
    const uint8_t *end = ring->data + ring->rows * stride;
    const int16_t *weights = taps->fixed + output * taps->stride;
    const simd_vector shift = SIMD(set1_epi32)((int)taps->shift);
    const simd_vector half = SIMD(set1_epi32)(1 << taps->shift >> 1);

    for (size_t at = 0; at < ring->samples; at += sizeof(simd_vector)) {
        simd_vector sums[SIDE] = {half, half, half, half};
        const uint8_t *row = top;

        for (size_t k = 0; k < pairs; k++) {
            add_rows(sums, load_vector(row + at), load_vector(row + stride + at),
                     weight_pair(weights + 2 * k));
            row = row + 2 * stride == end ? ring->data : row + 2 * stride;
        }
        store_vector(out + at, SIMD(packus_epi16)(narrow(sums[0], sums[1], shift),
                                                  narrow(sums[2], sums[3], shift)));
    }
}

#endif
