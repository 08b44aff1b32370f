#include <immintrin.h>

typedef __m256i simd_vector;
#include "kernels/motion/motion_loops.h"

KERNEL_INLINE __m256i difference(enum dtype dtype, __m256i a, __m256i b)
{
    if (dtype == DTYPE_U8)
        return _mm256_subs_epu8(a, b) | _mm256_subs_epu8(b, a);
    if (dtype == DTYPE_U16)
        return _mm256_subs_epu16(a, b) | _mm256_subs_epu16(b, a);
    return (__m256i)_mm256_andnot_ps(_mm256_set1_ps(-0.0F), (__m256)a - (__m256)b);
}

KERNEL_INLINE __m256i above(enum dtype dtype, __m256i value, __m256i threshold)
{
    const __m256i zero = _mm256_setzero_si256();

    if (dtype == DTYPE_U8)
        return ~_mm256_cmpeq_epi8(_mm256_subs_epu8(value, threshold), zero) & value;
    if (dtype == DTYPE_U16)
        return ~_mm256_cmpeq_epi16(_mm256_subs_epu16(value, threshold), zero) & value;
    return (__m256i)_mm256_cmp_ps((__m256)value, (__m256)threshold, _CMP_GT_OQ) & value;
}

KERNEL_INLINE __m256i lesser(enum dtype dtype, __m256i a, __m256i b)
{
    if (dtype == DTYPE_U8)
        return _mm256_min_epu8(a, b);
    if (dtype == DTYPE_U16)
        return _mm256_min_epu16(a, b);
    return (__m256i)_mm256_min_ps((__m256)a, (__m256)b);
}

KERNEL_INLINE bool has_any(__m256i bits)
{
    return !_mm256_testz_si256(bits, bits);
}

KERNEL_INLINE bool store_block(unsigned char *out, __m256i blocks, size_t index)
{
    __m128i block = index ? _mm256_extracti128_si256(blocks, 1) : _mm256_castsi256_si128(blocks);

    _mm_store_si128((void *)out, block);
    return !_mm_testz_si128(block, block);
}

size_t motion_scan_avx2(enum dtype dtype, const struct motion_span *span,
                        struct motion_blocks *kept)
{
    return scan_typed(dtype, span, kept);
}
