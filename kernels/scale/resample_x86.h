/* What the x86 kernels for bytes and for reals share. */
#ifndef KERNELS_SCALE_RESAMPLE_X86_H
#define KERNELS_SCALE_RESAMPLE_X86_H

#include "base/size.h"
#include "kernels/common/transpose.h"
#include "kernels/scale/resample_tiled.h"

enum {
    UNIT = sizeof(int32_t), /* a float, a sum, or a pair of i16 */
    SIDE = PIECE / UNIT,    /* of the squares that turn within a piece */
    LANES = SIDE * PIECES,
    COLUMN = RESAMPLE_BAND / LANES, /* vectors in a column of a band */
    MOST_CHANNELS = 4
};

/* Takes a piece `at` bytes into each of PIECES rows, which are `step` rows apart. */
KERNEL_INLINE pieces load_rows(const void *const *rows, size_t step, size_t at)
{
    const void *places[PIECES];

    KERNEL_UNROLLED
    for (size_t i = 0; i < PIECES; i++)
        places[i] = (const char *)rows[i * step] + at;
    return gather_pieces(places);
}

/* Columns of so many units become that many lines. */
KERNEL_INLINE void turn_back(const struct resample_tile *tile, size_t units, size_t line_size)
{
    const char *sums = tile->sums;
    char *lines = tile->lines;
    size_t samples = tile->outputs.count * tile->channels;

    for (size_t at = 0; at < samples; at += LANES) {
        KERNEL_UNROLLED
        for (size_t line = 0; line < units; line += SIDE) {
            pieces turned[SIDE];

            load_turned(UNIT, turned, sums + (at * units + line) * UNIT, units * UNIT);
            KERNEL_UNROLLED
            for (size_t i = 0; i < SIDE; i++)
                store_vector(lines + (line + i) * line_size + at * UNIT, turned[i]);
        }
    }
}

/* Fetches tile->ahead in even steps, one for each output. */
struct fetcher {
    const char *next;
    size_t step;
};

KERNEL_INLINE struct fetcher fetcher_for(const struct resample_tile *tile)
{
    return (struct fetcher){tile->ahead, tile->ahead_size / tile->outputs.count};
}

KERNEL_INLINE void fetch_more(struct fetcher *fetcher)
{
    _mm_prefetch(fetcher->next, _MM_HINT_T1);
    for (size_t at = CACHE_LINE; __builtin_expect(at < fetcher->step, 0); at += CACHE_LINE)
        _mm_prefetch(fetcher->next + at, _MM_HINT_T1);
    fetcher->next += fetcher->step;
}

#endif
