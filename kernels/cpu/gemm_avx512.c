/* Tiles of 12 rows by two vectors: 24 sums in the 32 registers. A tall, narrow tile asks little of
 * the level 2 cache, from which B streams. */
#include <immintrin.h>
#include <string.h>

#include "kernels/cpu/gemm.h"

enum {
    HEIGHT = 12,
    LOW = 4,
    LANES_32 = 16,
    LANES_64 = 8
};

GEMM_INLINE void band_f32(const struct gemm_tile *tile, size_t top, size_t rows)
{
    const float *a = (const float *)tile->a + top * tile->a_stride;
    const float *b = tile->b;
    __m512 sums[HEIGHT][2] = {0};

#pragma GCC unroll 4
    for (size_t k = 0; k < tile->depth; k++, b += tile->b_stride) {
        __m512 left = _mm512_loadu_ps(b);
        __m512 right = _mm512_loadu_ps(b + LANES_32);

        GEMM_UNROLLED
        for (size_t row = 0; row < rows; row++) {
            __m512 factor = _mm512_set1_ps(a[row * tile->a_stride + k]);

            sums[row][0] = _mm512_fmadd_ps(factor, left, sums[row][0]);
            sums[row][1] = _mm512_fmadd_ps(factor, right, sums[row][1]);
        }
    }

    float *c = (float *)tile->c + top * tile->c_stride;
    const struct gemm_tile kept = *tile; /* the stores could alias it */
    GEMM_UNROLLED
    for (size_t row = 0; row < rows; row++, c += kept.c_stride) {
        if (kept.accumulate) {
            sums[row][0] = _mm512_add_ps(_mm512_loadu_ps(c), sums[row][0]);
            sums[row][1] = _mm512_add_ps(_mm512_loadu_ps(c + LANES_32), sums[row][1]);
        }
        _mm512_storeu_ps(c, sums[row][0]);
        _mm512_storeu_ps(c + LANES_32, sums[row][1]);
    }
}

static void tile_f32(const struct gemm_tile *tile)
{
    gemm_by_heights(tile, HEIGHT, LOW, band_f32);
}

GEMM_INLINE void band_f64(const struct gemm_tile *tile, size_t top, size_t rows)
{
    const double *a = (const double *)tile->a + top * tile->a_stride;
    const double *b = tile->b;
    __m512d sums[HEIGHT][2] = {0};

#pragma GCC unroll 4
    for (size_t k = 0; k < tile->depth; k++, b += tile->b_stride) {
        __m512d left = _mm512_loadu_pd(b);
        __m512d right = _mm512_loadu_pd(b + LANES_64);

        GEMM_UNROLLED
        for (size_t row = 0; row < rows; row++) {
            __m512d factor = _mm512_set1_pd(a[row * tile->a_stride + k]);

            sums[row][0] = _mm512_fmadd_pd(factor, left, sums[row][0]);
            sums[row][1] = _mm512_fmadd_pd(factor, right, sums[row][1]);
        }
    }

    double *c = (double *)tile->c + top * tile->c_stride;
    const struct gemm_tile kept = *tile; /* the stores could alias it */
    GEMM_UNROLLED
    for (size_t row = 0; row < rows; row++, c += kept.c_stride) {
        if (kept.accumulate) {
            sums[row][0] = _mm512_add_pd(_mm512_loadu_pd(c), sums[row][0]);
            sums[row][1] = _mm512_add_pd(_mm512_loadu_pd(c + LANES_64), sums[row][1]);
        }
        _mm512_storeu_pd(c, sums[row][0]);
        _mm512_storeu_pd(c + LANES_64, sums[row][1]);
    }
}

static void tile_f64(const struct gemm_tile *tile)
{
    gemm_by_heights(tile, HEIGHT, LOW, band_f64);
}

GEMM_INLINE void band_i16(const struct gemm_tile *tile, size_t top, size_t rows)
{
    const int16_t *a = (const int16_t *)tile->a + top * tile->a_stride;
    const int16_t *b = tile->b;
    __m512i sums[HEIGHT][2] = {0};

    for (size_t k = 0; k < tile->depth; k += 2, b += 2 * tile->b_stride) {
        __m512i left = _mm512_loadu_si512((const void *)b);
        __m512i right = _mm512_loadu_si512((const void *)(b + 2 * (size_t)LANES_32));

        GEMM_UNROLLED
        for (size_t row = 0; row < rows; row++) {
            int32_t pair;

            memcpy(&pair, a + row * tile->a_stride + k, sizeof pair);
            __m512i factors = _mm512_set1_epi32(pair);
            sums[row][0] = _mm512_add_epi32(sums[row][0], _mm512_madd_epi16(factors, left));
            sums[row][1] = _mm512_add_epi32(sums[row][1], _mm512_madd_epi16(factors, right));
        }
    }

    int32_t *c = (int32_t *)tile->c + top * tile->c_stride;
    const struct gemm_tile kept = *tile; /* the stores could alias it */
    GEMM_UNROLLED
    for (size_t row = 0; row < rows; row++, c += kept.c_stride) {
        if (kept.accumulate) {
            sums[row][0] = _mm512_add_epi32(_mm512_loadu_si512((void *)c), sums[row][0]);
            sums[row][1] =
                _mm512_add_epi32(_mm512_loadu_si512((void *)(c + LANES_32)), sums[row][1]);
        }
        _mm512_storeu_si512((void *)c, sums[row][0]);
        _mm512_storeu_si512((void *)(c + LANES_32), sums[row][1]);
    }
}

static void tile_i16(const struct gemm_tile *tile)
{
    gemm_by_heights(tile, HEIGHT, LOW, band_i16);
}

void gemm_kernels_avx512(struct gemm_kernel table[GEMM_KINDS])
{
    table[GEMM_F32] = (struct gemm_kernel){tile_f32, HEIGHT, 2UL * LANES_32, true, ISA_AVX512};
    table[GEMM_F64] = (struct gemm_kernel){tile_f64, HEIGHT, 2UL * LANES_64, true, ISA_AVX512};
    table[GEMM_I16] = (struct gemm_kernel){tile_i16, HEIGHT, 2UL * LANES_32, false, ISA_AVX512};
}
