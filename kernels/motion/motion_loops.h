/* The scan for every ISA that has one, a cache line at a time. Most lines have no motion, and cost
 * two loads an image. Define simd_vector first, and afterwards the functions that are declared. */
#ifndef KERNELS_MOTION_MOTION_LOOPS_H
#define KERNELS_MOTION_MOTION_LOOPS_H

#include <float.h>
#include <string.h>

#include "kernels/common/vector.h"
#include "kernels/motion/motion.h"

enum {
    VECTOR = sizeof(simd_vector),
    /* The hardware's prefetcher stops at each 4 KiB page of a mapped file. */
    PREFETCH_DISTANCE = 2048
};

typedef float floats __attribute__((vector_size(VECTOR)));

KERNEL_INLINE simd_vector difference(enum dtype dtype, simd_vector a, simd_vector b);

/* Zeroes what is not above the threshold, and so every NaN. */
KERNEL_INLINE simd_vector above(enum dtype dtype, simd_vector value, simd_vector threshold);
KERNEL_INLINE simd_vector lesser(enum dtype dtype, simd_vector a, simd_vector b);
KERNEL_INLINE bool has_any(simd_vector bits);

/* Stores one block of a vector, and returns whether any of its bits is set. */
KERNEL_INLINE bool store_block(unsigned char *out, simd_vector blocks, size_t index);

KERNEL_INLINE simd_vector load(const unsigned char *from)
{
    simd_vector loaded;

    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

KERNEL_INLINE simd_vector motion_from(enum dtype dtype, struct motion_span span,
                                      const unsigned char *other, size_t at)
{
    return above(dtype, difference(dtype, load(span.now + at), load(other + at)),
                 load(span.thresholds + at));
}

/* Stores every block of a vector, and counts only those with motion: no branch to mispredict. */
KERNEL_INLINE size_t keep(enum dtype dtype, simd_vector motion, size_t at,
                          struct motion_blocks *kept, size_t count)
{
    if (dtype == DTYPE_F32)
        motion &= (simd_vector)((floats)motion <= FLT_MAX);
    KERNEL_UNROLLED
    for (size_t i = 0; i < VECTOR / MOTION_BLOCK; i++) {
        kept->index[count] = (uint16_t)(at / MOTION_BLOCK + i);
        count += store_block(kept->values + count * MOTION_BLOCK, motion, i);
    }
    return count;
}

/* Lists the lines in which the first difference passes the threshold. A second difference can only
 * reduce motion, so its image is prefetched only for those lines. */
KERNEL_INLINE size_t find_lines(enum dtype dtype, struct motion_span span, uint16_t *lines)
{
    size_t count = 0;

    for (size_t at = 0; at + CACHE_LINE <= span.size; at += CACHE_LINE) {
        simd_vector any = {0};

        KERNEL_UNROLLED
        for (size_t i = 0; i < CACHE_LINE; i += VECTOR)
            any |= motion_from(dtype, span, span.first, at + i);
        __builtin_prefetch(span.now + at + PREFETCH_DISTANCE);
        __builtin_prefetch(span.first + at + PREFETCH_DISTANCE);
        lines[count] = (uint16_t)at;
        count += has_any(any);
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
            simd_vector motion = motion_from(dtype, span, span.first, at);

            if (span.second)
                motion = lesser(dtype, motion, motion_from(dtype, span, span.second, at));
            count = keep(dtype, motion, at, kept, count);
        }
    }
    kept->count = count;
    return span.size - span.size % CACHE_LINE;
}

KERNEL_INLINE size_t scan_typed(enum dtype dtype, const struct motion_span *span,
                                struct motion_blocks *kept)
{
    if (dtype == DTYPE_U8)
        return scan(DTYPE_U8, *span, kept);
    if (dtype == DTYPE_U16)
        return scan(DTYPE_U16, *span, kept);
    return scan(DTYPE_F32, *span, kept);
}

#endif
