#include "kernels/blur/tiles.h"

#include <string.h>

size_t tiles_seek(const struct tiles *tiles, uint64_t number)
{
    size_t low = 0;

    for (size_t high = tiles_count(tiles); low < high;) {
        size_t middle = low + (high - low) / 2;

        if (tiles_numbers(tiles)[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

unsigned char *tiles_add(struct tiles *tiles, uint64_t first, size_t count)
{
    size_t before = tiles_count(tiles);

    if (buffer_reserve(&tiles->numbers, (before + count) * sizeof first) < 0 ||
        buffer_reserve(&tiles->values, (before + count) * TILE_SIZE) < 0)
        return NULL;
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)(void *)tiles->numbers.data)[before + i] = first + i;
    tiles->numbers.size += count * sizeof first;
    tiles->values.size += count * TILE_SIZE;
    return tiles->values.data + before * TILE_SIZE;
}

int tiles_store(struct tiles *tiles, size_t line_size, uint64_t offset, const void *data,
                size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        size_t into_line = (offset + done) % line_size;
        uint64_t line_start = (offset + done) / line_size * tiles_per_line(line_size);
        uint64_t first = line_start + into_line / TILE_SIZE;
        size_t count = tiles_count(tiles);

        step = size_min(size - done, line_size - into_line);

        uint64_t end = line_start + size_div_up(into_line + step, TILE_SIZE);
        uint64_t fresh = first + (count > 0 && tiles_numbers(tiles)[count - 1] == first);
        unsigned char *values = tiles_add(tiles, fresh, end - fresh);
        if (!values)
            return -1;
        memset(values, 0, (end - fresh) * TILE_SIZE);
        memcpy(values - (fresh - first) * TILE_SIZE + into_line % TILE_SIZE,
               (const char *)data + done, step);
    }
    return 0;
}

static void drop_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size > 0)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

void tiles_drop(struct tiles *tiles, size_t count)
{
    drop_front(&tiles->numbers, count * sizeof(uint64_t));
    drop_front(&tiles->values, count * TILE_SIZE);
}

void tiles_free(struct tiles *tiles)
{
    buffer_free(&tiles->numbers);
    buffer_free(&tiles->values);
}
