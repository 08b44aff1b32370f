/* From 8-bit YUV to packed pixels in one pass, for AVX2, AVX-512 and NEON. */
#ifndef KERNELS_COLOR_RECOLOR_DECODE_H
#define KERNELS_COLOR_RECOLOR_DECODE_H

#include "kernels/color/recolor_simd.h"

#ifdef __aarch64__
/* The shuffle that puts a channel's samples in the order that store_three takes. */
KERNEL_INLINE simd_vector order_of(unsigned channel)
{
    (void)channel;
    return (simd_vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

KERNEL_INLINE void store_three(uint8_t *out, const simd_vector *colors)
{
    vst3q_u8(out, ((uint8x16x3_t){{colors[0], colors[1], colors[2]}}));
}

KERNEL_INLINE void store_four(uint8_t *out, const simd_vector *colors)
{
    vst4q_u8(out, ((uint8x16x4_t){{colors[0], colors[1], colors[2], vdupq_n_u8(UINT8_MAX)}}));
}
#else
/* The shuffle that takes a channel's samples to their positions among the thirds. */
KERNEL_INLINE simd_vector order_of(unsigned channel)
{
    static const int8_t orders[][V128_SIZE] = {
        {0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5},
        {5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10},
        {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15},
    };

    return broadcast_v128(orders[channel]);
}

KERNEL_INLINE void store_three(uint8_t *out, const simd_vector *colors)
{
    simd_vector parts[3];

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        parts[i] = select_thirds(colors[i], colors[(i + 1) % 3], colors[(i + 2) % 3]);
    store_by_v128s(out, parts, 3);
}

KERNEL_INLINE void store_four(uint8_t *out, const simd_vector *colors)
{
    const simd_vector opaque = SIMD(set1_epi8)(-1);
    simd_vector parts[4];

    KERNEL_UNROLLED
    for (size_t i = 0; i < 2; i++) {
        simd_vector front = i ? SIMD(unpackhi_epi8)(colors[0], colors[1])
                              : SIMD(unpacklo_epi8)(colors[0], colors[1]);
        simd_vector back =
            i ? SIMD(unpackhi_epi8)(colors[2], opaque) : SIMD(unpacklo_epi8)(colors[2], opaque);

        parts[2 * i] = SIMD(unpacklo_epi16)(front, back);
        parts[2 * i + 1] = SIMD(unpackhi_epi16)(front, back);
    }
    store_by_v128s(out, parts, 4);
}
#endif

/* The even pixels of a block and the odd ones are a vector each, so each lane of chroma serves the
 * same lane of both. Chroma's samples are `near` (which the first channel needs) and `far`. */
struct decoder {
    simd_vector luma_weight;
    simd_vector first_weight;
    simd_vector green_weights[2];
    simd_vector third_weight;
    simd_vector biases[3];
    simd_vector orders[3];

    /* For even and odd pixels: the neighbour's weight, and the sample's own. */
    simd_vector blends[2][2];
};

KERNEL_INLINE struct decoder make_decoder(const struct conversion *conversion, unsigned channels)
{
    const struct sum *mixes = conversion->mixes;
    const struct sum *sums = conversion->across[0][1].sums;
    unsigned near = conversion->problem.out.is_bgr ? 1 : 2;
    struct decoder decoder = {
        .luma_weight = weight_of(&mixes[0], 0),
        .first_weight = weight_of(&mixes[0], near),
        .green_weights = {weight_of(&mixes[1], near), weight_of(&mixes[1], 3 - near)},
        .third_weight = weight_of(&mixes[2], 3 - near),
        .blends = {{weight_of(&sums[0], 0), weight_of(&sums[0], 1)},
                   {weight_of(&sums[1], 2), weight_of(&sums[1], 1)}},
    };

    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++) {
        /* Packing leaves 8 even pixels before 8 odd ones. */
        decoder.orders[i] =
            channels == 3 ? SIMD(shuffle_epi8)(interleave_mask(), order_of(i)) : interleave_mask();
        decoder.biases[i] = bias_of(&mixes[i]);
    }
    return decoder;
}

KERNEL_INLINE simd_vector chroma_at(const struct decoder *decoder, const int16_t *line,
                                    unsigned parity, bool blends)
{
    simd_vector own = load_vector(line);

    if (!blends)
        return own;

    simd_vector neighbour = load_vector(parity ? line + 1 : line - 1);
    return SIMD(add_epi16)(SIMD(mulhrs_epi16)(neighbour, decoder->blends[parity][0]),
                           SIMD(mulhrs_epi16)(own, decoder->blends[parity][1]));
}

/* `blended` counts the parities whose chroma is a blend: none, the odd, or both. */
KERNEL_INLINE void decode_block(const struct decoder *decoder, unsigned channels, unsigned blended,
                                uint8_t *out, const uint8_t *luma, const int16_t *near,
                                const int16_t *far)
{
    simd_vector centred = load_vector(luma) ^ SIMD(set1_epi8)(INT8_MIN);
    simd_vector odd = centred & SIMD(set1_epi16)(-256);
    simd_vector sums[2][3];
    simd_vector colors[3];

    KERNEL_UNROLLED
    for (unsigned parity = 0; parity < 2; parity++) {
        simd_vector y = parity ? odd : SIMD(slli_epi16)(centred, 8);
        simd_vector a = chroma_at(decoder, near, parity, blended + parity >= 2);
        simd_vector b = chroma_at(decoder, far, parity, blended + parity >= 2);
        simd_vector tints[3] = {
            SIMD(mulhrs_epi16)(a, decoder->first_weight),
            SIMD(add_epi16)(SIMD(mulhrs_epi16)(a, decoder->green_weights[0]),
                            SIMD(mulhrs_epi16)(b, decoder->green_weights[1])),
            SIMD(mulhrs_epi16)(b, decoder->third_weight),
        };

        y = SIMD(mulhrs_epi16)(y, decoder->luma_weight);
        KERNEL_UNROLLED
        for (unsigned i = 0; i < 3; i++)
            sums[parity][i] = SIMD(srai_epi16)(
                SIMD(adds_epi16)(SIMD(add_epi16)(tints[i], decoder->biases[i]), y), FIXED_FRACTION);
    }
    KERNEL_UNROLLED
    for (unsigned i = 0; i < 3; i++)
        colors[i] =
            SIMD(shuffle_epi8)(SIMD(packus_epi16)(sums[0][i], sums[1][i]), decoder->orders[i]);
    if (channels == 3)
        store_three(out, colors);
    else
        store_four(out, colors);
}

KERNEL_INLINE void decode_pixels(const struct conversion *conversion, unsigned channels,
                                 unsigned blended, uint8_t *out, const uint8_t *luma,
                                 const int16_t *near, const int16_t *far, const char *const *next)
{
    const char *const ahead[] = {next[0], next[1]}; /* no store can alias these */
    const struct decoder decoder = make_decoder(conversion, channels);
    size_t rest = conversion->problem.width % BLOCK;
    size_t whole = conversion->problem.width - rest;

    for (size_t x = 0; x < whole; x += BLOCK) {
        decode_block(&decoder, channels, blended, out + x * channels, luma + x, near + x / 2,
                     far + x / 2);
        prefetch(out + x * channels, channels);
        __builtin_prefetch(ahead[0] + x, 0, 2);
        __builtin_prefetch(ahead[1] + x / 2, 0, 2);
    }
    if (rest > 0) {
        uint8_t last_luma[BLOCK] = {0};
        uint8_t last[BLOCK * 4];

        memcpy(last_luma, luma + whole, rest);
        decode_block(&decoder, channels, blended, last, last_luma, near + whole / 2,
                     far + whole / 2);
        memcpy(out + whole * channels, last, rest * channels);
    }
}

KERNEL_INLINE void decode_channels(const struct conversion *conversion, unsigned channels,
                                   uint8_t *out, const uint8_t *luma, const int16_t *near,
                                   const int16_t *far, const char *const *ahead)
{
    const struct sum *sums = conversion->across[0][1].sums;

    if (stencil_copies(&sums[1]))
        decode_pixels(conversion, channels, 0, out, luma, near, far, ahead);
    else if (stencil_copies(&sums[0]))
        decode_pixels(conversion, channels, 1, out, luma, near, far, ahead);
    else
        decode_pixels(conversion, channels, 2, out, luma, near, far, ahead);
}

static void decode(const struct conversion *conversion, uint8_t *out, const uint8_t *luma,
                   const int16_t *cb, const int16_t *cr, const char *const *ahead)
{
    const struct pixel_layout *layout = &conversion->problem.out;
    const int16_t *near = layout->is_bgr ? cb : cr;
    const int16_t *far = layout->is_bgr ? cr : cb;

    if (layout->channels == 3)
        decode_channels(conversion, 3, out, luma, near, far, ahead);
    else
        decode_channels(conversion, 4, out, luma, near, far, ahead);
}

#endif
