#include "stream/runs.h"

#include <string.h>

int runs_extend(struct runs *runs, uint64_t offset, uint64_t length)
{
    const struct run run = {offset, length};
    size_t count = runs_count(runs);

    if (count > 0) {
        struct run *last = (struct run *)(void *)runs->table.data + count - 1;

        if (last->offset + last->length == offset) {
            last->length += length;
            return 0;
        }
    }
    return buffer_append(&runs->table, &run, sizeof run);
}

int runs_append(struct runs *runs, uint64_t offset, uint64_t length, const void *values,
                size_t element_size)
{
    if (runs_extend(runs, offset, length) < 0)
        return -1;
    return buffer_append(&runs->values, values, length * element_size);
}

int runs_join(struct runs *runs, const struct runs *later)
{
    const struct run *table = runs_table(later);

    for (size_t i = 0; i < runs_count(later); i++) {
        if (runs_extend(runs, table[i].offset, table[i].length) < 0)
            return -1;
    }
    return buffer_append(&runs->values, later->values.data, later->values.size);
}

/* The offset of the first byte from `at` on that is not zero, or `size`. */
static size_t skip_zeros(const unsigned char *bytes, size_t at, size_t size)
{
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (word)
            break;
    }
    while (at < size && bytes[at] == 0)
        at++;
    return at;
}

int runs_from_dense(struct runs *runs, const void *data, size_t size, size_t element_size)
{
    const unsigned char *bytes = data;

    runs_clear(runs);
    for (size_t next = skip_zeros(bytes, 0, size); next < size;) {
        size_t start = size_round_down(next, element_size);
        size_t end;

        /* A gap shorter than the entry of a new run is cheaper to store. */
        do {
            end = (next | (element_size - 1)) + 1;
            next = skip_zeros(bytes, end, size);
        } while (next < size && next - end < sizeof(struct run));

        struct run run = {start / element_size, (end - start) / element_size};
        if (buffer_append(&runs->table, &run, sizeof run) < 0 ||
            buffer_append(&runs->values, bytes + start, end - start) < 0)
            return -1;
    }
    return 0;
}

void runs_shift(struct runs *runs, uint64_t distance)
{
    struct run *table = (void *)runs->table.data;

    for (size_t i = 0; i < runs_count(runs); i++)
        table[i].offset += distance;
}

struct piece runs_piece(const struct runs *runs, uint64_t extent, size_t element_size)
{
    struct piece piece = piece_of_zeros(extent * element_size, element_size);

    piece.data = runs->values.data;
    piece.runs = runs_table(runs);
    piece.run_count = runs_count(runs);
    return piece;
}

void runs_clear(struct runs *runs)
{
    runs->table.size = 0;
    runs->values.size = 0;
}

void runs_free(struct runs *runs)
{
    buffer_free(&runs->table);
    buffer_free(&runs->values);
}
