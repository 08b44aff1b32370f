/* The table look-ups of srgb_loops.h for AVX2 and AVX-512. Compilers would load each lane by
 * itself, and each of the two samples that are interpolated. */
#ifndef KERNELS_COLOR_SRGB_X86_H
#define KERNELS_COLOR_SRGB_X86_H

#include "kernels/color/srgb.h"
#include "kernels/common/x86.h"

#ifdef __AVX512BW__
typedef __m512 simd_floats;
#else
typedef __m256 simd_floats;
#endif

enum {
    LANES = sizeof(simd_floats) / sizeof(float)
};

/* Two neighbouring samples for each step in the lower or the upper half of a vector. */
KERNEL_INLINE simd_floats gather_pairs(const float *samples, simd_vector steps, bool upper)
{
#ifdef __AVX512BW__
    __m256i half = upper ? _mm512_extracti64x4_epi64(steps, 1) : _mm512_castsi512_si256(steps);

    return _mm512_castpd_ps(_mm512_i32gather_pd(half, samples, sizeof(float)));
#else
    __m128i half = upper ? _mm256_extracti128_si256(steps, 1) : _mm256_castsi256_si128(steps);

    return _mm256_castpd_ps(_mm256_i32gather_pd((const void *)samples, half, sizeof(float)));
#endif
}

KERNEL_INLINE void look_up(const struct curve *curve, bool by_root, float *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        simd_floats value = SIMD(max_ps)(SIMD(loadu_ps)(values + i), SIMD(setzero_ps)());
        simd_floats clipped = SIMD(min_ps)(value, SIMD(set1_ps)(1));
        simd_floats place = (by_root ? SIMD(sqrt_ps)(clipped) : clipped) * (float)CURVE_STEPS;
        simd_vector steps = SIMD(cvttps_epi32)(place);
        simd_floats first = gather_pairs(curve->at, sort_packed(steps), false);
        simd_floats second = gather_pairs(curve->at, sort_packed(steps), true);
        simd_floats below = SIMD(shuffle_ps)(first, second, _MM_SHUFFLE(2, 0, 2, 0));
        simd_floats above = SIMD(shuffle_ps)(first, second, _MM_SHUFFLE(3, 1, 3, 1));

        SIMD(storeu_ps)(values + i, below + (place - SIMD(cvtepi32_ps)(steps)) * (above - below));
    }
}

KERNEL_INLINE void look_up_steps(const struct curve *curve, float *values, const int32_t *steps,
                                 size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
#ifdef __AVX512BW__
        simd_floats found = _mm512_i32gather_ps(load_vector(steps + i), curve->at, sizeof(float));
#else
        simd_floats found = _mm256_i32gather_ps(curve->at, load_vector(steps + i), sizeof(float));
#endif

        SIMD(storeu_ps)(values + i, found);
    }
}

#endif
