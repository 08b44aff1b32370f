/* For kernels that are written once for AVX2 and AVX-512. Shuffles and packs keep within each v128
 * (Intel's "128-bit lane"), so most steps do not depend on the width of a vector. */
#ifndef KERNELS_COMMON_X86_H
#define KERNELS_COMMON_X86_H

#include <immintrin.h>
#include <string.h>

#include "kernels/common/vector.h"

/* SIMD(add_epi32) is that intrinsic at the width for which the file is compiled. */
#ifdef __AVX512BW__
#define SIMD(intrinsic) _mm512_##intrinsic
typedef __m512i simd_vector;
#else
#define SIMD(intrinsic) _mm256_##intrinsic
typedef __m256i simd_vector;
#endif

enum {
    V128_COUNT = sizeof(simd_vector) / V128_SIZE
};

KERNEL_INLINE simd_vector load_vector(const void *from)
{
    simd_vector loaded;

    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

KERNEL_INLINE void store_vector(void *to, simd_vector vector)
{
    memcpy(to, &vector, sizeof vector);
}

/* Its v128 number i comes from sources[i]. */
KERNEL_INLINE simd_vector gather_v128s(const void *const sources[V128_COUNT])
{
#ifdef __AVX512BW__
    simd_vector all = _mm512_castsi128_si512(_mm_loadu_si128(sources[0]));

    all = _mm512_inserti32x4(all, _mm_loadu_si128(sources[1]), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128(sources[2]), 2);
    return _mm512_inserti32x4(all, _mm_loadu_si128(sources[3]), 3);
#else
    return _mm256_loadu2_m128i(sources[1], sources[0]);
#endif
}

KERNEL_INLINE simd_vector load_v128s(const char *first, size_t step)
{
    const void *sources[V128_COUNT];

    KERNEL_UNROLLED
    for (size_t i = 0; i < V128_COUNT; i++)
        sources[i] = first + i * step;
    return gather_v128s(sources);
}

KERNEL_INLINE simd_vector broadcast_v128(const void *from)
{
#ifdef __AVX512BW__
    return _mm512_broadcast_i32x4(_mm_loadu_si128(from));
#else
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(from));
#endif
}

/* Packing two vectors interleaves halves of their v128s. This puts all of the first in front. */
KERNEL_INLINE simd_vector sort_packed(simd_vector packed)
{
#ifdef __AVX512BW__
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
#else
    return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
#endif
}

/* Stores the first v128 of each of 3 or 4 vectors, then the second of each, and so on. */
KERNEL_INLINE void store_by_v128s(void *out, const simd_vector *v, size_t count)
{
    char *to = out;

#ifdef __AVX512BW__
    enum {
        EVENS = _MM_SHUFFLE(2, 0, 2, 0),
        ODDS = _MM_SHUFFLE(3, 1, 3, 1),
        EVENS_ODDS = _MM_SHUFFLE(3, 1, 2, 0)
    };
    simd_vector front = _mm512_shuffle_i32x4(v[0], v[1], EVENS);

    if (count == 3) {
        simd_vector middle = _mm512_shuffle_i32x4(v[2], v[0], EVENS_ODDS);
        simd_vector back = _mm512_shuffle_i32x4(v[1], v[2], ODDS);

        store_vector(to, _mm512_shuffle_i32x4(front, middle, EVENS));
        store_vector(to + sizeof *v, _mm512_shuffle_i32x4(back, front, EVENS_ODDS));
        store_vector(to + 2 * sizeof *v, _mm512_shuffle_i32x4(middle, back, ODDS));
        return;
    }

    simd_vector back = _mm512_shuffle_i32x4(v[2], v[3], EVENS);
    simd_vector odd_front = _mm512_shuffle_i32x4(v[0], v[1], ODDS);
    simd_vector odd_back = _mm512_shuffle_i32x4(v[2], v[3], ODDS);
    store_vector(to, _mm512_shuffle_i32x4(front, back, EVENS));
    store_vector(to + sizeof *v, _mm512_shuffle_i32x4(odd_front, odd_back, EVENS));
    store_vector(to + 2 * sizeof *v, _mm512_shuffle_i32x4(front, back, ODDS));
    store_vector(to + 3 * sizeof *v, _mm512_shuffle_i32x4(odd_front, odd_back, ODDS));
#else
    store_vector(to, _mm256_permute2x128_si256(v[0], v[1], 0x20));
    if (count == 3) {
        store_vector(to + sizeof *v, _mm256_blend_epi32(v[2], v[0], 0xf0));
    } else {
        store_vector(to + sizeof *v, _mm256_permute2x128_si256(v[2], v[3], 0x20));
        store_vector(to + 2 * sizeof *v, _mm256_permute2x128_si256(v[0], v[1], 0x31));
    }
    store_vector(to + (count - 1) * sizeof *v,
                 _mm256_permute2x128_si256(v[count - 2], v[count - 1], 0x31));
#endif
}

#endif
