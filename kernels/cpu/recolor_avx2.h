/* What the AVX2 kernels for pixel formats share. */
#ifndef KERNELS_CPU_RECOLOR_AVX2_H
#define KERNELS_CPU_RECOLOR_AVX2_H

#include <immintrin.h>

#include "kernels/cpu/recolor_rows.h"
#include "kernels/cpu/vector.h"

enum {
    BLOCK = 32, /* pixels that are converted together */
    HALF = 16   /* bytes in half a vector, which is as far as a shuffle reaches */
};

KERNEL_INLINE __m256i load_both(const void *half)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(half));
}

/* A shuffle that makes each half's first 8 bytes alternate with its last 8. */
KERNEL_INLINE __m256i alternation(void)
{
    return _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15));
}

/* Takes the bytes of each half from the three vectors in turn. This leads from the thirds of 16
 * packed pixels to a channel, and back, with sample n of channel c at (3n + c) mod 16. */
KERNEL_INLINE __m256i in_turn(__m256i first, __m256i second, __m256i third)
{
    static const int8_t every_third[HALF + 1] = {0, 0, -1, 0, 0, -1, 0, 0, -1,
                                                 0, 0, -1, 0, 0, -1, 0, 0};

    return _mm256_blendv_epi8(_mm256_blendv_epi8(first, second, load_both(every_third + 1)), third,
                              load_both(every_third));
}

/* 0 if the sum has no such term. */
KERNEL_INLINE __m256i weight_of(const struct sum *sum, unsigned source)
{
    for (unsigned term = 0; term < sum->terms; term++) {
        if (sum->sources[term] == source)
            return _mm256_set1_epi16(sum->fixed_weights[term]);
    }
    return _mm256_setzero_si256();
}

/* With the centre in the bias, sums can be packed as unsigned bytes. One may then saturate, but
 * only where the result is 255 anyway. */
KERNEL_INLINE __m256i bias_of(const struct sum *sum)
{
    return _mm256_set1_epi16((int16_t)(sum->fixed_bias + (FIXED_CENTRE << FIXED_FRACTION)));
}

void recolor_mix_avx2(const struct recipe *recipe, const struct sum *mix, uint8_t *out,
                      const uint8_t *in);
void recolor_subsample_avx2(const struct recipe *recipe, uint8_t *cb, uint8_t *cr,
                            const uint8_t *upper, const uint8_t *lower);

#endif
