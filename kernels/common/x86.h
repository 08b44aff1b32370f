/* For kernels that are written once for AVX2 and AVX-512. Shuffles and packs keep within each piece
 * of 16 bytes of a vector, so most steps do not depend on how many pieces there are. */
#ifndef KERNELS_COMMON_X86_H
#define KERNELS_COMMON_X86_H

#include <immintrin.h>
#include <string.h>

#include "kernels/common/vector.h"

/* SIMD(add_epi32) is that intrinsic at the width for which the file is compiled. */
#ifdef __AVX512BW__
#define SIMD(intrinsic) _mm512_##intrinsic
typedef __m512i pieces;
#else
#define SIMD(intrinsic) _mm256_##intrinsic
typedef __m256i pieces;
#endif

enum {
    PIECES = sizeof(pieces) / PIECE
};

KERNEL_INLINE pieces load_vector(const void *from)
{
    pieces loaded;

    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

KERNEL_INLINE void store_vector(void *to, pieces vector)
{
    memcpy(to, &vector, sizeof vector);
}

/* Piece i comes from places[i]. */
KERNEL_INLINE pieces gather_pieces(const void *const places[PIECES])
{
#ifdef __AVX512BW__
    pieces all = _mm512_castsi128_si512(_mm_loadu_si128(places[0]));

    all = _mm512_inserti32x4(all, _mm_loadu_si128(places[1]), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128(places[2]), 2);
    return _mm512_inserti32x4(all, _mm_loadu_si128(places[3]), 3);
#else
    return _mm256_loadu2_m128i(places[1], places[0]);
#endif
}

KERNEL_INLINE pieces load_pieces(const char *first, size_t step)
{
    const void *places[PIECES];

    KERNEL_UNROLLED
    for (size_t i = 0; i < PIECES; i++)
        places[i] = first + i * step;
    return gather_pieces(places);
}

KERNEL_INLINE pieces repeat_piece(const void *piece)
{
#ifdef __AVX512BW__
    return _mm512_broadcast_i32x4(_mm_loadu_si128(piece));
#else
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(piece));
#endif
}

/* Packing two vectors alternates their halves of pieces. This puts all of the first in front. */
KERNEL_INLINE pieces sort_packed(pieces packed)
{
#ifdef __AVX512BW__
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
#else
    return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
#endif
}

/* Stores the first piece of each of 3 or 4 vectors, then the second of each, and so on. */
KERNEL_INLINE void store_by_pieces(void *out, const pieces *v, size_t count)
{
    char *to = out;

#ifdef __AVX512BW__
    enum {
        EVENS = _MM_SHUFFLE(2, 0, 2, 0),
        ODDS = _MM_SHUFFLE(3, 1, 3, 1),
        EVENS_ODDS = _MM_SHUFFLE(3, 1, 2, 0)
    };
    pieces front = _mm512_shuffle_i32x4(v[0], v[1], EVENS);

    if (count == 3) {
        pieces middle = _mm512_shuffle_i32x4(v[2], v[0], EVENS_ODDS);
        pieces back = _mm512_shuffle_i32x4(v[1], v[2], ODDS);

        store_vector(to, _mm512_shuffle_i32x4(front, middle, EVENS));
        store_vector(to + sizeof *v, _mm512_shuffle_i32x4(back, front, EVENS_ODDS));
        store_vector(to + 2 * sizeof *v, _mm512_shuffle_i32x4(middle, back, ODDS));
        return;
    }

    pieces back = _mm512_shuffle_i32x4(v[2], v[3], EVENS);
    pieces odd_front = _mm512_shuffle_i32x4(v[0], v[1], ODDS);
    pieces odd_back = _mm512_shuffle_i32x4(v[2], v[3], ODDS);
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
