/* A sparse array as tiles: short runs of its lines, of which only those in use exist. */
#ifndef KERNELS_BLUR_TILES_H
#define KERNELS_BLUR_TILES_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/common/span.h"

/* In bytes: a cache line. */
enum {
    TILE_SIZE = 64
};

/* Each line begins a new tile, and its last is filled up with zeros. Tiles are numbered through the
 * whole array. All zero is empty. */
struct tiles {
    struct buffer numbers; /* uint64_t, ascending */
    struct buffer values;
};

static inline size_t tiles_count(const struct tiles *tiles)
{
    return tiles->numbers.size / sizeof(uint64_t);
}

static inline const uint64_t *tiles_numbers(const struct tiles *tiles)
{
    return (const void *)tiles->numbers.data;
}

static inline size_t tiles_per_line(size_t line_size)
{
    return size_div_up(line_size, TILE_SIZE);
}

/* The position of the first tile whose number is at least this. */
size_t tiles_seek(const struct tiles *tiles, uint64_t number);

/* Adds consecutive tiles after all others, and returns their values, which are undefined. */
MUST_CHECK unsigned char *tiles_add(struct tiles *tiles, uint64_t first, size_t count);

/* Stores bytes of the dense array, which lie after all that have been stored. */
MUST_CHECK int tiles_store(struct tiles *tiles, size_t line_size, uint64_t offset, const void *data,
                           size_t size);

/* Removes the first `count`, and keeps the memory. */
void tiles_drop(struct tiles *tiles, size_t count);
void tiles_free(struct tiles *tiles);

#endif
