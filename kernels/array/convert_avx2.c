/* The conversions that images and half-precision products use most. */
#include <immintrin.h>
#include <stdint.h>

#include "kernels/array/convert.h"
#include "kernels/array/convert_bits.h"

enum {
    LANES = 8,
    BYTE_LANES = 32
};

static void floats_from_f16(float *out, const uint16_t *in, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + i))));
}

static void f16_from_floats(uint16_t *out, const float *in, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        _mm_storeu_si128((void *)(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
}

static void floats_from_doubles(float *out, const double *in, size_t count)
{
    for (size_t i = 0; i < count; i += LANES / 2)
        _mm_storeu_ps(out + i, _mm256_cvtpd_ps(_mm256_loadu_pd(in + i)));
}

static void floats_from_bytes(float *out, const uint8_t *in, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        __m256i wide = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(in + i)));

        _mm256_storeu_ps(out + i, _mm256_cvtepi32_ps(wide));
    }
}

static bool bytes_from_floats(uint8_t *out, const float *in, size_t count)
{
    const __m256i lane_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256 nans = _mm256_setzero_ps();

    for (size_t i = 0; i < count; i += BYTE_LANES) {
        __m256i whole[BYTE_LANES / LANES];

        /* A NaN passes the minimum and converts to INT_MIN, which the packs take to 0. */
        for (size_t part = 0; part < BYTE_LANES / LANES; part++) {
            __m256 x = _mm256_loadu_ps(in + i + part * LANES);

            nans = _mm256_or_ps(nans, _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
            whole[part] = _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), x));
        }
        __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                            _mm256_packs_epi32(whole[2], whole[3]));
        _mm256_storeu_si256((void *)(out + i), _mm256_permutevar8x32_epi32(bytes, lane_order));
    }
    return _mm256_movemask_ps(nans) != 0;
}

uint64_t or_of_sums_avx2(const void *in, size_t element_size, size_t count, uint64_t mask,
                         uint64_t bias)
{
    return or_of_sums(in, element_size, count, mask, bias);
}

size_t convert_avx2(enum dtype to, void *out, enum dtype from, const void *in, size_t count,
                    bool *lost_nan)
{
    count -= count % BYTE_LANES;
    if (to == DTYPE_F32 && from == DTYPE_F16)
        floats_from_f16(out, in, count);
    else if (to == DTYPE_F16 && from == DTYPE_F32)
        f16_from_floats(out, in, count);
    else if (to == DTYPE_F32 && from == DTYPE_F64)
        floats_from_doubles(out, in, count);
    else if (to == DTYPE_F32 && from == DTYPE_U8)
        floats_from_bytes(out, in, count);
    else if (to == DTYPE_U8 && from == DTYPE_F32)
        *lost_nan = bytes_from_floats(out, in, count);
    else
        return 0;
    return count;
}
