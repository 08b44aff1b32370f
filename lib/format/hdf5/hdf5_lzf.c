#include "format/hdf5/hdf5_lzf.h"

#include <string.h>

enum {
    FILTER_ID = 32000,
    CHUNK_SIZE_PARAMETER = 2,
    SLACK = 64, /* for what an earlier filter may have added to a chunk */

    LONGEST_LITERAL = 32,
    LONG_MATCH = 7,
    SHORTEST_MATCH = 2,
};

/* A control byte has the length of a match in its top 3 bits, or 0 there for literal bytes. Returns
 * the size of the result, or 0 for bad data. */
static size_t decompress(const unsigned char *in, size_t in_size, unsigned char *out, size_t room)
{
    const unsigned char *end = in + in_size;
    size_t size = 0;

    while (end - in >= 2) {
        size_t control = *in++;
        size_t length = control / LONGEST_LITERAL;

        if (length == 0) {
            length = control + 1;
            if (length > (size_t)(end - in) || length > room - size)
                return 0;
            memcpy(out + size, in, length);
            in += length;
            size += length;
            continue;
        }
        length += SHORTEST_MATCH + (length == LONG_MATCH ? *in++ : 0U);
        if (in == end)
            return 0;

        size_t distance = (control % LONGEST_LITERAL << 8 | *in++) + 1;
        if (distance > size || length > room - size)
            return 0;
        for (; length > 0; length--, size++)
            out[size] = out[size - distance];
    }
    return in == end ? size : 0;
}

static size_t filter(unsigned flags, size_t parameter_count, const unsigned *parameters,
                     size_t size, size_t *capacity, void **data)
{
    if (!(flags & H5Z_FLAG_REVERSE) || parameter_count <= CHUNK_SIZE_PARAMETER)
        return 0;

    size_t room = (size_t)parameters[CHUNK_SIZE_PARAMETER] + SLACK;
    void *result = libhdf5.allocate_memory(room, true);
    size_t result_size = result ? decompress(*data, size, result, room) : 0;

    libhdf5.free_memory(result_size > 0 ? *data : result);
    if (result_size > 0) {
        *data = result;
        *capacity = room;
    }
    return result_size;
}

const struct h5_filter_class hdf5_lzf = {
    .version = 1,
    .id = FILTER_ID,
    .decodes = true,
    .name = "lzf",
    .filter = filter,
};
