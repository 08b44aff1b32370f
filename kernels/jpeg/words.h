/* A vector of 16-bit numbers, as wide as the ISA for which the file is compiled allows. */
#ifndef KERNELS_JPEG_WORDS_H
#define KERNELS_JPEG_WORDS_H

#include <stdint.h>
#include <string.h>

#include "kernels/common/vector.h"

#ifdef __AVX2__
#include "kernels/common/x86.h"
#define WORDS_SIZE sizeof(simd_vector)
#else
#define WORDS_SIZE V128_SIZE
#endif

/* The numbers are signed, but the type is not, so that arithmetic on damaged data wraps around. */
typedef uint16_t words __attribute__((vector_size(WORDS_SIZE)));
typedef int16_t signed_words __attribute__((vector_size(WORDS_SIZE)));

enum {
    WORDS = WORDS_SIZE / sizeof(uint16_t)
};

/* A factor between -1 and 1, for `times`. */
#define FRACTION(value) ((int16_t)((value)*32768 + ((value) < 0 ? -0.5 : 0.5)))

KERNEL_INLINE words load_words(const void *from)
{
    words loaded;

    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

KERNEL_INLINE words shift_down(words value, int bits)
{
    return (words)((signed_words)value >> bits);
}

/* Each ISA has these four:
 *   times        multiplies by a FRACTION, and rounds halves up;
 *   load_bytes   widens WORDS bytes;
 *   store_pairs  interleaves 2 vectors, and stores them as bytes clipped to 0..255;
 *   store_eights does the same with 8. */
#ifdef __AVX2__

KERNEL_INLINE words times(words value, int16_t fraction)
{
    return (words)SIMD(mulhrs_epi16)((simd_vector)value, SIMD(set1_epi16)(fraction));
}

KERNEL_INLINE words load_bytes(const uint8_t *from)
{
#ifdef __AVX512BW__
    return (words)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
#else
    return (words)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
#endif
}

KERNEL_INLINE simd_vector pack(words first, words second)
{
    return SIMD(packus_epi16)((simd_vector)first, (simd_vector)second);
}

KERNEL_INLINE void store_pairs(uint8_t *out, words first, words second)
{
    static const int8_t order[] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};

    store_vector(out, SIMD(shuffle_epi8)(pack(first, second), broadcast_v128(order)));
}

KERNEL_INLINE void store_eights(uint8_t *out, const words v[8])
{
    simd_vector fours[2][2];

    KERNEL_UNROLLED
    for (size_t half = 0; half < 2; half++) {
        simd_vector even = pack(v[4 * half], v[4 * half + 2]);
        simd_vector odd = pack(v[4 * half + 1], v[4 * half + 3]);
        simd_vector front = SIMD(unpacklo_epi8)(even, odd);
        simd_vector back = SIMD(unpackhi_epi8)(even, odd);

        fours[0][half] = SIMD(unpacklo_epi16)(front, back);
        fours[1][half] = SIMD(unpackhi_epi16)(front, back);
    }

    const simd_vector eights[] = {SIMD(unpacklo_epi32)(fours[0][0], fours[0][1]),
                                  SIMD(unpackhi_epi32)(fours[0][0], fours[0][1]),
                                  SIMD(unpacklo_epi32)(fours[1][0], fours[1][1]),
                                  SIMD(unpackhi_epi32)(fours[1][0], fours[1][1])};
    store_by_v128s(out, eights, 4);
}

#else

/* Compilers have single instructions for both halves of the product. */
KERNEL_INLINE words times(words value, int16_t fraction)
{
    int16_t high[WORDS];

    memcpy(high, &value, sizeof high);
    KERNEL_ROLLED
    for (size_t i = 0; i < WORDS; i++)
        high[i] = (int16_t)(high[i] * fraction >> 16);
    return (load_words(high) << 1) + (((value * (uint16_t)fraction >> 14) + 1) >> 1);
}

KERNEL_INLINE words load_bytes(const uint8_t *from)
{
    typedef uint8_t bytes __attribute__((vector_size(WORDS)));
    bytes loaded;

    memcpy(&loaded, from, sizeof loaded);
    return __builtin_convertvector(loaded, words);
}

KERNEL_INLINE words clipped_pairs(words first, words second)
{
    first = (first | (words)((signed_words)first > UINT8_MAX)) & ~shift_down(first, 15);
    second = (second | (words)((signed_words)second > UINT8_MAX)) & ~shift_down(second, 15);
    return (first & UINT8_MAX) | second << 8;
}

KERNEL_INLINE void store_pairs(uint8_t *out, words first, words second)
{
    words pairs = clipped_pairs(first, second);

    memcpy(out, &pairs, sizeof pairs);
}

KERNEL_INLINE void store_eights(uint8_t *out, const words v[8])
{
    words pairs[4];
    uint16_t interleaved[WORDS][4];

    KERNEL_UNROLLED
    for (size_t i = 0; i < 4; i++)
        pairs[i] = clipped_pairs(v[2 * i], v[2 * i + 1]);
    KERNEL_ROLLED
    for (size_t lane = 0; lane < WORDS; lane++) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < 4; i++)
            interleaved[lane][i] = pairs[i][lane];
    }
    memcpy(out, interleaved, sizeof interleaved);
}

#endif

#endif
