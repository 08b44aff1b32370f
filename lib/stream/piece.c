#include "stream/piece.h"

#include <string.h>

#include "base/size.h"

/* A run of up to this many bytes is quicker to copy at this fixed size. */
enum {
    SHORT_RUN = 64
};

/* Copies to `scratch` the runs of `rest` that lie in its first `count` elements, clipped and with
 * offsets from 0, and moves `rest` past them. */
static int split_runs(struct piece *rest, uint64_t count, struct buffer *scratch)
{
    uint64_t start = rest->passed;
    uint64_t end = start + count;
    const struct run *run = rest->runs;
    size_t taken = 0;
    uint64_t elements = 0;

    while (taken < rest->run_count && run[taken].offset < end)
        taken++;
    if (buffer_prepare(scratch, taken, sizeof *run) < 0)
        return -1;

    struct run *clipped = (void *)scratch->data;
    for (size_t i = 0; i < taken; i++) {
        uint64_t from = size_max(run[i].offset, start);

        clipped[i] =
            (struct run){from - start, size_min(run[i].offset + run[i].length, end) - from};
        elements += clipped[i].length;
    }
    if (taken > 0) {
        taken -= run[taken - 1].offset + run[taken - 1].length > end;
        rest->data = (const char *)rest->data + elements * rest->element_size;
        rest->runs += taken;
        rest->run_count -= taken;
    }
    rest->passed = end;
    return 0;
}

int piece_split(struct piece *rest, uint64_t size, struct buffer *scratch, struct piece *front)
{
    bool whole = size == rest->size && rest->passed == 0;

    *front = *rest;
    front->size = size;
    front->passed = 0;
    rest->size -= size;
    if (whole || rest->kind == PIECE_INPUT)
        return 0;
    if (rest->kind == PIECE_MEMORY) {
        rest->data = (const char *)rest->data + size;
        return 0;
    }
    if (size > 0 && split_runs(rest, size / rest->element_size, scratch) < 0)
        return -1;
    front->runs = (const void *)scratch->data;
    front->run_count = size > 0 ? scratch->size / sizeof(struct run) : 0;
    return 0;
}

static void expand_runs(const struct piece *piece, unsigned char *dense)
{
    const unsigned char *values = piece->data;
    size_t element_size = piece->element_size;
    size_t left = piece_values_size(piece);

    memset(dense, 0, piece->size);
    for (size_t i = 0; i < piece->run_count; i++) {
        unsigned char *to = dense + piece->runs[i].offset * element_size;
        size_t size = piece->runs[i].length * element_size;

        /* The later runs have room for their values, and so for what is written too much here. */
        if (size <= SHORT_RUN && left >= 2 * (size_t)SHORT_RUN) {
            memcpy(to, values, SHORT_RUN);
            memset(to + size, 0, SHORT_RUN);
        } else {
            memcpy(to, values, size);
        }
        values += size;
        left -= size;
    }
}

int piece_read(const struct piece *piece, void *data)
{
    if (piece->size == 0)
        return 0;
    if (piece->kind == PIECE_INPUT)
        return input_read(piece->input, data, piece->size);
    if (piece->kind == PIECE_MEMORY)
        memcpy(data, piece->data, piece->size);
    else
        expand_runs(piece, data);
    return 0;
}

int piece_append(const struct piece *piece, struct buffer *buffer)
{
    if (piece->kind == PIECE_INPUT && piece->size > 0)
        return input_append(piece->input, piece->size, buffer);
    if (buffer_reserve(buffer, buffer->size + piece->size) < 0 ||
        piece_read(piece, buffer->data + buffer->size) < 0)
        return -1;
    buffer->size += piece->size;
    return 0;
}

int piece_skip(const struct piece *piece)
{
    return piece->kind == PIECE_INPUT ? input_skip(piece->input, piece->size) : 0;
}

size_t piece_values_size(const struct piece *piece)
{
    size_t count = 0;

    for (size_t i = 0; i < piece->run_count; i++)
        count += piece->runs[i].length;
    return count * piece->element_size;
}
