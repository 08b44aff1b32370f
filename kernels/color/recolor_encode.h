/* From 8-bit RGB(A) or BGR(A) to planes in one pass, for AVX2, AVX-512 and NEON. */
#ifndef KERNELS_COLOR_RECOLOR_ENCODE_H
#define KERNELS_COLOR_RECOLOR_ENCODE_H

#include "kernels/color/recolor_simd.h"

struct mixer {
    simd_vector weights[3];
    simd_vector bias;
};

KERNEL_INLINE struct mixer make_mixer(const struct sum *mix)
{
    return (struct mixer){{weight_of(mix, 0), weight_of(mix, 1), weight_of(mix, 2)}, bias_of(mix)};
}

/* Gives whole numbers, not yet clipped. */
KERNEL_INLINE simd_vector mix_colors(const struct mixer *mixer, const simd_vector *colors)
{
    simd_vector sum = mixer->bias;

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        sum = SIMD(add_epi16)(sum, SIMD(mulhrs_epi16)(colors[i], mixer->weights[i]));
    return SIMD(srai_epi16)(sum, FIXED_FRACTION);
}

/* The first three channels of a block, a vector of bytes each. */
#ifdef __aarch64__
KERNEL_INLINE void load_block(simd_vector *colors, const uint8_t *in, size_t channels)
{
    if (channels == 3) {
        uint8x16x3_t loaded = vld3q_u8(in);

        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++)
            colors[i] = loaded.val[i];
        return;
    }

    uint8x16x4_t loaded = vld4q_u8(in);
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        colors[i] = loaded.val[i];
}
#else
KERNEL_INLINE void load_block(simd_vector *colors, const uint8_t *in, size_t channels)
{
    static const int8_t orders[][V128_SIZE] = {
        {0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14, 1, 4, 7, 10, 13},
        {1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14},
        {2, 5, 8, 11, 14, 1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15},
    };
    simd_vector parts[4];

    KERNEL_UNROLLED
    for (size_t i = 0; i < channels; i++) {
        parts[i] = load_v128s((const char *)in + i * V128_SIZE, channels * V128_SIZE);
        if (channels == 4)
            parts[i] = SIMD(shuffle_epi8)(parts[i], broadcast_v128(orders[3]));
    }
    if (channels == 3) {
        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++)
            colors[i] =
                SIMD(shuffle_epi8)(select_thirds(parts[i], parts[(i + 2) % 3], parts[(i + 1) % 3]),
                                   broadcast_v128(orders[i]));
        return;
    }

    simd_vector front = SIMD(unpacklo_epi32)(parts[0], parts[1]);
    simd_vector back = SIMD(unpacklo_epi32)(parts[2], parts[3]);
    colors[0] = SIMD(unpacklo_epi64)(front, back);
    colors[1] = SIMD(unpackhi_epi64)(front, back);
    colors[2] = SIMD(unpacklo_epi64)(SIMD(unpackhi_epi32)(parts[0], parts[1]),
                                     SIMD(unpackhi_epi32)(parts[2], parts[3]));
}
#endif

/* 256 times the mean of each 2x2 bytes. */
KERNEL_INLINE simd_vector mean_of_2x2(simd_vector upper, simd_vector lower)
{
#ifdef __aarch64__
    return (simd_vector)(vpadalq_u8(vpaddlq_u8(upper), lower) * (256 / 4));
#else
    const simd_vector quarter = SIMD(set1_epi8)(256 / 4);

    return SIMD(add_epi16)(SIMD(maddubs_epi16)(upper, quarter),
                           SIMD(maddubs_epi16)(lower, quarter));
#endif
}

/* Fills a block with the last pixels of a row, and the very last once more. */
KERNEL_INLINE void pad_block(uint8_t *block, const uint8_t *in, size_t pixels, size_t channels)
{
    memcpy(block, in, pixels * channels);
    memcpy(block + pixels * channels, in + (pixels - 1) * channels, channels);
}

KERNEL_INLINE void mix_block(const struct mixer *mixer, size_t channels, uint8_t *out,
                             const uint8_t *in)
{
    simd_vector colors[3];
    simd_vector low[3];
    simd_vector high[3];

    load_block(colors, in, channels);
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        simd_vector centred = colors[i] ^ SIMD(set1_epi8)(INT8_MIN);

        low[i] = SIMD(unpacklo_epi8)((simd_vector){0}, centred);
        high[i] = SIMD(unpackhi_epi8)((simd_vector){0}, centred);
    }
    store_vector(out, SIMD(packus_epi16)(mix_colors(mixer, low), mix_colors(mixer, high)));
}

KERNEL_INLINE void mix_row(const struct sum *mix, size_t channels, size_t width, uint8_t *out,
                           const uint8_t *in)
{
    const struct mixer mixer = make_mixer(mix);
    size_t x = 0;

    for (; x + BLOCK <= width; x += BLOCK) {
        mix_block(&mixer, channels, out + x, in + x * channels);
        prefetch(in + x * channels, channels);
    }
    if (x < width) {
        uint8_t last_in[BLOCK * 4] = {0};
        uint8_t last[BLOCK];

        pad_block(last_in, in + x * channels, width - x, channels);
        mix_block(&mixer, channels, last, last_in);
        memcpy(out + x, last, width - x);
    }
}

static void mix_pixels(const struct conversion *conversion, const struct sum *mix, uint8_t *out,
                       const uint8_t *in)
{
    if (conversion->in.channels == 3)
        mix_row(mix, 3, conversion->problem.width, out, in);
    else
        mix_row(mix, 4, conversion->problem.width, out, in);
}

/* Gives a block's Cb and then its Cr, or the two alternating. */
KERNEL_INLINE simd_vector subsample_block(const struct mixer *mixers, size_t channels,
                                          bool alternate, const uint8_t *upper,
                                          const uint8_t *lower)
{
    simd_vector above[3];
    simd_vector means[3];

    load_block(above, upper, channels);
    load_block(means, lower, channels);
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        means[i] = mean_of_2x2(above[i], means[i]) ^ SIMD(set1_epi16)(INT16_MIN);

    simd_vector both =
        SIMD(packus_epi16)(mix_colors(&mixers[0], means), mix_colors(&mixers[1], means));
    return alternate ? SIMD(shuffle_epi8)(both, interleave_mask()) : sort_packed(both);
}

KERNEL_INLINE void store_chroma(uint8_t *cb, uint8_t *cr, size_t at, simd_vector block,
                                size_t count)
{
    if (!cr) {
        memcpy(cb + 2 * at, &block, 2 * count);
        return;
    }
    memcpy(cb + at, &block, count);
    memcpy(cr + at, (const char *)&block + BLOCK / 2, count);
}

KERNEL_INLINE void subsample_rows(const struct conversion *conversion, size_t channels, uint8_t *cb,
                                  uint8_t *cr, const uint8_t *upper, const uint8_t *lower)
{
    const struct mixer mixers[] = {make_mixer(&conversion->mixes[1]),
                                   make_mixer(&conversion->mixes[2])};
    size_t width = conversion->problem.width;
    size_t x = 0;

    for (; x + BLOCK <= width; x += BLOCK) {
        store_chroma(
            cb, cr, x / 2,
            subsample_block(mixers, channels, !cr, upper + x * channels, lower + x * channels),
            BLOCK / 2);
        prefetch(lower + x * channels, channels);
    }
    if (x < width) {
        uint8_t last[2][BLOCK * 4] = {0};

        pad_block(last[0], upper + x * channels, width - x, channels);
        pad_block(last[1], lower + x * channels, width - x, channels);
        store_chroma(cb, cr, x / 2, subsample_block(mixers, channels, !cr, last[0], last[1]),
                     (width - x + 1) / 2);
    }
}

static void subsample(const struct conversion *conversion, uint8_t *cb, uint8_t *cr,
                      const uint8_t *upper, const uint8_t *lower)
{
    if (conversion->in.channels == 3)
        subsample_rows(conversion, 3, cb, cr, upper, lower);
    else
        subsample_rows(conversion, 4, cb, cr, upper, lower);
}

#endif
