/* A cache line at a time. Most lines have no motion, and cost two loads an image. */
#include <float.h>
#include <immintrin.h>

#include "kernels/common/vector.h"
#include "kernels/motion/motion.h"

enum {
    VECTOR = 32,
    /* The hardware's prefetcher stops at each 4 KiB page of a mapped file. */
    PREFETCH_DISTANCE = 2048
};

KERNEL_INLINE __m256i difference(enum dtype dtype, const unsigned char *left,
                                 const unsigned char *right)
{
    __m256i a = _mm256_loadu_si256((const void *)left);
    __m256i b = _mm256_loadu_si256((const void *)right);

    if (dtype == DTYPE_U8)
        return _mm256_subs_epu8(a, b) | _mm256_subs_epu8(b, a);
    if (dtype == DTYPE_U16)
        return _mm256_subs_epu16(a, b) | _mm256_subs_epu16(b, a);
    return (__m256i)_mm256_andnot_ps(_mm256_set1_ps(-0.0F), (__m256)a - (__m256)b);
}

/* Zeroes what is not above the threshold, and so every NaN. */
KERNEL_INLINE __m256i above(enum dtype dtype, __m256i value, const unsigned char *thresholds)
{
    const __m256i zero = _mm256_setzero_si256();
    const __m256i threshold = _mm256_loadu_si256((const void *)thresholds);

    if (dtype == DTYPE_U8)
        return ~_mm256_cmpeq_epi8(_mm256_subs_epu8(value, threshold), zero) & value;
    if (dtype == DTYPE_U16)
        return ~_mm256_cmpeq_epi16(_mm256_subs_epu16(value, threshold), zero) & value;
    return (__m256i)_mm256_cmp_ps((__m256)value, (__m256)threshold, _CMP_GT_OQ) & value;
}

KERNEL_INLINE __m256i motion_from(enum dtype dtype, struct motion_span span,
                                  const unsigned char *other, size_t at)
{
    return above(dtype, difference(dtype, span.now + at, other + at), span.thresholds + at);
}

KERNEL_INLINE __m256i lesser(enum dtype dtype, __m256i a, __m256i b)
{
    if (dtype == DTYPE_U8)
        return _mm256_min_epu8(a, b);
    if (dtype == DTYPE_U16)
        return _mm256_min_epu16(a, b);
    return (__m256i)_mm256_min_ps((__m256)a, (__m256)b);
}

/* Stores both blocks of a vector, and counts only those with motion: no branch to mispredict. */
KERNEL_INLINE size_t keep(enum dtype dtype, __m256i motion, size_t at, struct motion_blocks *kept,
                          size_t count)
{
    if (dtype == DTYPE_F32)
        motion &= (__m256i)_mm256_cmp_ps((__m256)motion, _mm256_set1_ps(FLT_MAX), _CMP_LE_OQ);

    const __m128i halves[] = {_mm256_castsi256_si128(motion), _mm256_extracti128_si256(motion, 1)};
    for (size_t half = 0; half < 2; half++) {
        _mm_store_si128((void *)(kept->values + count * MOTION_BLOCK), halves[half]);
        kept->index[count] = (uint16_t)(at / MOTION_BLOCK + half);
        count += !_mm_testz_si128(halves[half], halves[half]);
    }
    return count;
}

/* Lists the lines in which the first difference passes the threshold. A second difference can only
 * reduce motion, so its image is prefetched only for those lines. */
KERNEL_INLINE size_t find_lines(enum dtype dtype, struct motion_span span, uint16_t *lines)
{
    size_t count = 0;

    for (size_t at = 0; at + CACHE_LINE <= span.size; at += CACHE_LINE) {
        __m256i any = motion_from(dtype, span, span.first, at) |
                      motion_from(dtype, span, span.first, at + VECTOR);

        __builtin_prefetch(span.now + at + PREFETCH_DISTANCE);
        __builtin_prefetch(span.first + at + PREFETCH_DISTANCE);
        lines[count] = (uint16_t)at;
        count += !_mm256_testz_si256(any, any);
    }
    for (size_t i = 0; span.second && i < count; i++) {
        __builtin_prefetch(span.second + lines[i]);
        __builtin_prefetch(span.second + lines[i] + CACHE_LINE - 1);
    }
    return count;
}

KERNEL_INLINE size_t scan(enum dtype dtype, struct motion_span span, struct motion_blocks *kept)
{
    uint16_t lines[MOTION_CHUNK / CACHE_LINE];
    size_t line_count = find_lines(dtype, span, lines);
    size_t count = 0;

    for (size_t i = 0; i < line_count; i++) {
        for (size_t at = lines[i]; at < lines[i] + (size_t)CACHE_LINE; at += VECTOR) {
            __m256i motion = motion_from(dtype, span, span.first, at);

            if (span.second)
                motion = lesser(dtype, motion, motion_from(dtype, span, span.second, at));
            count = keep(dtype, motion, at, kept, count);
        }
    }
    kept->count = count;
    return span.size - span.size % CACHE_LINE;
}

size_t motion_scan_avx2(enum dtype dtype, const struct motion_span *span,
                        struct motion_blocks *kept)
{
    if (dtype == DTYPE_U8)
        return scan(DTYPE_U8, *span, kept);
    if (dtype == DTYPE_U16)
        return scan(DTYPE_U16, *span, kept);
    return scan(DTYPE_F32, *span, kept);
}
