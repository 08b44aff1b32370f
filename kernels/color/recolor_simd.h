/* What the kernels for pixel formats share, on x86 and with NEON. */
#ifndef KERNELS_COLOR_RECOLOR_SIMD_H
#define KERNELS_COLOR_RECOLOR_SIMD_H

#include "kernels/color/recolor_rows.h"

#ifdef __aarch64__
#include "kernels/common/neon.h"
#else
#include "kernels/common/x86.h"
#endif

enum {
    BLOCK = sizeof(simd_vector) /* pixels that are converted together */
};

/* For memory that is wanted soon, past the end of the page at which the hardware prefetcher
 * stops. */
enum {
    FETCH_AHEAD = 2048
};

KERNEL_INLINE void prefetch(const uint8_t *pixels, size_t channels)
{
    KERNEL_UNROLLED
    for (size_t at = 0; at < BLOCK * channels; at += CACHE_LINE)
        __builtin_prefetch(pixels + FETCH_AHEAD + at);
}

/* A shuffle that makes each v128's first 8 bytes alternate with its last 8. */
KERNEL_INLINE simd_vector interleave_mask(void)
{
    static const int8_t order[V128_SIZE] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};

    return broadcast_v128(order);
}

/* NEON has loads and stores that separate and interleave channels. x86 needs these. */
#ifndef __aarch64__
/* The bytes of `ones` where the mask is set, and else those of `zeros`. */
KERNEL_INLINE simd_vector blend_bytes(simd_vector zeros, simd_vector ones, simd_vector mask)
{
#ifdef __AVX512BW__
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(mask), zeros, ones);
#else
    return _mm256_blendv_epi8(zeros, ones, mask);
#endif
}

/* Takes the bytes of each v128 from the three vectors in turn. This leads from the thirds of 16
 * packed pixels to a channel, and back, with sample n of channel c at (3n + c) mod 16. */
KERNEL_INLINE simd_vector select_thirds(simd_vector first, simd_vector second, simd_vector third)
{
    static const int8_t every_third[V128_SIZE + 1] = {0, 0, -1, 0, 0, -1, 0, 0, -1,
                                                      0, 0, -1, 0, 0, -1, 0, 0};

    return blend_bytes(blend_bytes(first, second, broadcast_v128(every_third + 1)), third,
                       broadcast_v128(every_third));
}
#endif

/* 0 if the sum has no such term. */
KERNEL_INLINE simd_vector weight_of(const struct sum *sum, unsigned source)
{
    for (unsigned term = 0; term < sum->terms; term++) {
        if (sum->sources[term] == source)
            return SIMD(set1_epi16)(sum->fixed_weights[term]);
    }
    return (simd_vector){0};
}

/* With the centre in the bias, sums can be packed as unsigned bytes. One may then saturate, but
 * only where the result is 255 anyway. */
KERNEL_INLINE simd_vector bias_of(const struct sum *sum)
{
    return SIMD(set1_epi16)((int16_t)(sum->fixed_bias + (FIXED_CENTRE << FIXED_FRACTION)));
}

#endif
