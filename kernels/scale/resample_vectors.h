/* What the kernels that work on a simd_vector share. */
#ifndef KERNELS_SCALE_RESAMPLE_VECTORS_H
#define KERNELS_SCALE_RESAMPLE_VECTORS_H

#include "base/size.h"
#include "kernels/common/transpose.h"
#include "kernels/scale/resample_tiled.h"

enum {
    UNIT = sizeof(int32_t),  /* a float, a sum, or a pair of i16 */
    SIDE = V128_SIZE / UNIT, /* of the squares that are transposed within a v128 */
    LANES = SIDE * V128_COUNT,
    COLUMN = RESAMPLE_BAND / LANES, /* vectors in a column of a band */
    MOST_CHANNELS = 4
};

/* Takes a v128 `at` bytes into each of V128_COUNT rows, which are `step` rows apart. */
KERNEL_INLINE simd_vector load_rows(const void *const *rows, size_t step, size_t at)
{
    const void *addresses[V128_COUNT];

    KERNEL_UNROLLED
    for (size_t i = 0; i < V128_COUNT; i++)
        addresses[i] = (const char *)rows[i * step] + at;
    return gather_v128s(addresses);
}

/* Columns of so many units become that many lines. */
KERNEL_INLINE void transpose_back(const struct resample_tile *tile, size_t units, size_t line_size)
{
    const char *sums = tile->sums;
    char *lines = tile->lines;
    size_t samples = tile->outputs.count * tile->channels;

    for (size_t at = 0; at < samples; at += LANES) {
        KERNEL_UNROLLED
        for (size_t line = 0; line < units; line += SIDE) {
            simd_vector transposed[SIDE];

            load_transposed(UNIT, transposed, sums + (at * units + line) * UNIT, units * UNIT);
            KERNEL_UNROLLED
            for (size_t i = 0; i < SIDE; i++)
                store_vector(lines + (line + i) * line_size + at * UNIT, transposed[i]);
        }
    }
}

/* Fetches tile->ahead into the level 2 cache, in even steps. */
struct prefetcher {
    const char *next;
    size_t step;
};

KERNEL_INLINE void prefetch_more(struct prefetcher *prefetcher, size_t steps)
{
    size_t size = steps * prefetcher->step;

    __builtin_prefetch(prefetcher->next, 0, 2);
    for (size_t at = CACHE_LINE; __builtin_expect(at<size, steps> 1); at += CACHE_LINE)
        __builtin_prefetch(prefetcher->next + at, 0, 2);
    prefetcher->next += size;
}

#endif
