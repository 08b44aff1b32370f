#include <immintrin.h>

#include "kernels/common/vector.h"
#include "kernels/matmul/project.h"

enum {
    LANES = 4,
    BAND = 4 /* rows that share each load of the vectors, and are fetched side by side */
};

KERNEL_INLINE __m256d load(enum dtype dtype, const void *data, size_t index)
{
    const uint8_t *bytes = data;
    const uint16_t *halves = data;

    switch (dtype) {
    case DTYPE_U8:
        return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_loadu_si32(bytes + index)));
    case DTYPE_I8:
        return _mm256_cvtepi32_pd(_mm_cvtepi8_epi32(_mm_loadu_si32(bytes + index)));
    case DTYPE_I16:
        return _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(_mm_loadu_si64(halves + index)));
    case DTYPE_I32:
        return _mm256_cvtepi32_pd(_mm_loadu_si128((const void *)((const int32_t *)data + index)));
    case DTYPE_F16:
        return _mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadu_si64(halves + index)));
    case DTYPE_BF16:
        return _mm256_cvtps_pd(_mm_castsi128_ps(
            _mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadu_si64(halves + index))));
    case DTYPE_F32:
        return _mm256_cvtps_pd(_mm_loadu_ps((const float *)data + index));
    default:
        return _mm256_loadu_pd((const double *)data + index);
    }
}

KERNEL_INLINE double total(__m256d lanes)
{
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

KERNEL_INLINE void add_dots(struct stored_rows rows, size_t top, size_t height,
                            struct projection by, struct projection into)
{
    __m256d values[BAND] = {0};
    __m256d squares[BAND] = {0};

    for (size_t at = 0; at < rows.length; at += LANES) {
        __m256d value = _mm256_loadu_pd(by.values + at);
        __m256d square = _mm256_loadu_pd(by.squares + at);

        KERNEL_UNROLLED
        for (size_t i = 0; i < height; i++) {
            __m256d elements = load(rows.dtype, rows.data, (top + i) * rows.stride + at);

            values[i] = _mm256_fmadd_pd(elements, value, values[i]);
            squares[i] = _mm256_fmadd_pd(elements * elements, square, squares[i]);
        }
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < height; i++) {
        into.values[top + i] += total(values[i]);
        into.squares[top + i] += total(squares[i]);
    }
}

KERNEL_INLINE void add_multiples(struct stored_rows rows, size_t top, size_t height,
                                 struct projection by, struct projection into)
{
    for (size_t at = 0; at < rows.length; at += LANES) {
        __m256d values = _mm256_loadu_pd(into.values + at);
        __m256d squares = _mm256_loadu_pd(into.squares + at);

        KERNEL_UNROLLED
        for (size_t row = top; row < top + height; row++) {
            __m256d elements = load(rows.dtype, rows.data, row * rows.stride + at);

            values = _mm256_fmadd_pd(elements, _mm256_set1_pd(by.values[row]), values);
            squares =
                _mm256_fmadd_pd(elements * elements, _mm256_set1_pd(by.squares[row]), squares);
        }
        _mm256_storeu_pd(into.values + at, values);
        _mm256_storeu_pd(into.squares + at, squares);
    }
}

KERNEL_INLINE void project_band(struct stored_rows rows, size_t top, size_t height, bool transposed,
                                struct projection by, struct projection into)
{
    if (transposed)
        add_multiples(rows, top, height, by, into);
    else
        add_dots(rows, top, height, by, into);
}

KERNEL_INLINE size_t project_as(enum dtype dtype, struct stored_rows rows, bool transposed,
                                struct projection by, struct projection into)
{
    size_t top = 0;

    rows.dtype = dtype;
    rows.length -= rows.length % LANES;
    for (; top + BAND <= rows.count; top += BAND)
        project_band(rows, top, BAND, transposed, by, into);
    for (; top < rows.count; top++)
        project_band(rows, top, 1, transposed, by, into);
    return rows.length;
}

size_t project_avx2(struct stored_rows rows, bool transposed, struct projection by,
                    struct projection into)
{
    switch (rows.dtype) {
    case DTYPE_U8:
        return project_as(DTYPE_U8, rows, transposed, by, into);
    case DTYPE_I8:
        return project_as(DTYPE_I8, rows, transposed, by, into);
    case DTYPE_I16:
        return project_as(DTYPE_I16, rows, transposed, by, into);
    case DTYPE_I32:
        return project_as(DTYPE_I32, rows, transposed, by, into);
    case DTYPE_F16:
        return project_as(DTYPE_F16, rows, transposed, by, into);
    case DTYPE_BF16:
        return project_as(DTYPE_BF16, rows, transposed, by, into);
    case DTYPE_F32:
        return project_as(DTYPE_F32, rows, transposed, by, into);
    case DTYPE_F64:
        return project_as(DTYPE_F64, rows, transposed, by, into);
    default:
        return 0;
    }
}
