/* Transposing in registers. A vector has the pieces of x86.h in a file that is compiled for AVX2 or
 * more, and else one piece. Sizes are constants: 4 or 8 bytes an element. */
#ifndef KERNELS_COMMON_TRANSPOSE_H
#define KERNELS_COMMON_TRANSPOSE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "kernels/common/vector.h"

#ifdef __AVX2__
#include "kernels/common/x86.h"

KERNEL_INLINE pieces zip_pieces(size_t size, bool upper, pieces x, pieces y)
{
    if (size == sizeof(uint32_t))
        return upper ? SIMD(unpackhi_epi32)(x, y) : SIMD(unpacklo_epi32)(x, y);
    return upper ? SIMD(unpackhi_epi64)(x, y) : SIMD(unpacklo_epi64)(x, y);
}
#else
typedef uint32_t pieces __attribute__((vector_size(PIECE)));

KERNEL_INLINE pieces load_pieces(const char *first, size_t step)
{
    pieces loaded;

    (void)step;
    memcpy(&loaded, first, sizeof loaded);
    return loaded;
}

KERNEL_INLINE pieces zip_pieces(size_t size, bool upper, pieces x, pieces y)
{
    if (size == sizeof(uint32_t))
        return upper ? (pieces){x[2], y[2], x[3], y[3]} : (pieces){x[0], y[0], x[1], y[1]};
    return upper ? (pieces){x[2], x[3], y[2], y[3]} : (pieces){x[0], x[1], y[0], y[1]};
}
#endif

/* Transposes the square that each piece of PIECE / size vectors makes, by perfect shuffles. */
KERNEL_INLINE void turn_pieces(size_t size, pieces *vectors)
{
    size_t count = PIECE / size;

    KERNEL_UNROLLED
    for (size_t round = 0; round < count / 2; round++) {
        pieces zipped[PIECE / sizeof(uint32_t)];

        KERNEL_UNROLLED
        for (size_t i = 0; i < count; i++)
            zipped[i] = zip_pieces(size, i % 2, vectors[i / 2], vectors[i / 2 + count / 2]);
        KERNEL_UNROLLED
        for (size_t i = 0; i < count; i++)
            vectors[i] = zipped[i];
    }
}

/* Takes a piece of as many rows as a vector has elements, and gives a vector for each column. */
KERNEL_INLINE void load_turned(size_t size, pieces *columns, const char *rows, size_t stride)
{
    size_t count = PIECE / size;

    KERNEL_UNROLLED
    for (size_t i = 0; i < count; i++)
        columns[i] = load_pieces(rows + i * stride, count * stride);
    turn_pieces(size, columns);
}

#endif
