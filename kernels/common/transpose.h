/* Transposing in registers. simd_vector is that of x86.h in a file that is compiled for AVX2 or
 * more, and else a single v128. Sizes are constants: 4 or 8 bytes an element. */
#ifndef KERNELS_COMMON_TRANSPOSE_H
#define KERNELS_COMMON_TRANSPOSE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernels/common/vector.h"

#ifdef __AVX2__
#include "kernels/common/x86.h"

KERNEL_INLINE simd_vector interleave_v128s(size_t size, bool upper, simd_vector x, simd_vector y)
{
    if (size == sizeof(uint32_t))
        return upper ? SIMD(unpackhi_epi32)(x, y) : SIMD(unpacklo_epi32)(x, y);
    return upper ? SIMD(unpackhi_epi64)(x, y) : SIMD(unpacklo_epi64)(x, y);
}
#else
typedef uint32_t simd_vector __attribute__((vector_size(V128_SIZE)));

enum {
    V128_COUNT = 1
};

KERNEL_INLINE simd_vector load_v128s(const char *first, size_t step)
{
    simd_vector loaded;

    (void)step;
    memcpy(&loaded, first, sizeof loaded);
    return loaded;
}

KERNEL_INLINE simd_vector gather_v128s(const void *const sources[V128_COUNT])
{
    return load_v128s(sources[0], 0);
}

KERNEL_INLINE void store_vector(void *to, simd_vector vector)
{
    memcpy(to, &vector, sizeof vector);
}

KERNEL_INLINE simd_vector interleave_v128s(size_t size, bool upper, simd_vector x, simd_vector y)
{
    if (size == sizeof(uint32_t))
        return upper ? (simd_vector){x[2], y[2], x[3], y[3]}
                     : (simd_vector){x[0], y[0], x[1], y[1]};
    return upper ? (simd_vector){x[2], x[3], y[2], y[3]} : (simd_vector){x[0], x[1], y[0], y[1]};
}
#endif

/* In V128_SIZE / size vectors, transposes each square of v128s, by perfect shuffles. */
KERNEL_INLINE void transpose_v128s(size_t size, simd_vector *vectors)
{
    size_t count = V128_SIZE / size;

    KERNEL_UNROLLED
    for (size_t round = 0; round < count / 2; round++) {
        simd_vector zipped[V128_SIZE / sizeof(uint32_t)];

        KERNEL_UNROLLED
        for (size_t i = 0; i < count; i++)
            zipped[i] = interleave_v128s(size, i % 2, vectors[i / 2], vectors[i / 2 + count / 2]);
        KERNEL_UNROLLED
        for (size_t i = 0; i < count; i++)
            vectors[i] = zipped[i];
    }
}

/* Takes a v128 of as many rows as a vector has elements, and gives a vector for each column. The
 * rows come in groups that fill a v128 of a column, and those lie `group_stride` bytes apart. */
KERNEL_INLINE void load_groups_transposed(size_t size, simd_vector *columns, const char *rows,
                                          size_t stride, size_t group_stride)
{
    KERNEL_UNROLLED
    for (size_t i = 0; i < V128_SIZE / size; i++)
        columns[i] = load_v128s(rows + i * stride, group_stride);
    transpose_v128s(size, columns);
}

/* The same for evenly spaced rows. */
KERNEL_INLINE void load_transposed(size_t size, simd_vector *columns, const char *rows,
                                   size_t stride)
{
    load_groups_transposed(size, columns, rows, stride, V128_SIZE / size * stride);
}

#endif
