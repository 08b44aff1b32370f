/* The bytes and bits of a JPEG after its header. They are read ahead of the input's position, so
 * that another decoder can still start from there. A call that returns false has set an error only
 * if `failed` is true. */
#ifndef FORMAT_JPEG_BITS_H
#define FORMAT_JPEG_BITS_H

#include <endian.h>
#include <string.h>

#include "kernels/common/vector.h"
#include "stream/input.h"

enum {
    BITS_AFTER_REFILL = 56,
    /* More than an MCU of 6 blocks can take, with 64 codes of 16 + 15 bits in each. */
    BITS_MARGIN = 2048,
    BITS_WINDOW = 8192
};

/* Copy it to a local variable while decoding, so that it stays in registers. */
struct bits {
    uint64_t word; /* the next bit is the highest */
    unsigned count;
    const unsigned char *next;
};

/* Entropy-coded data is copied into a window without its stuffed zeros. BITS_MARGIN bytes there can
 * be taken with no check: past a marker they are zeros. */
struct jpeg_stream {
    struct input *input;
    struct input *part; /* of a file: a position of our own */
    uint64_t offset;    /* from the input's position */
    struct bits bits;
    size_t size; /* of the data in the window */
    bool at_marker;
    bool failed; /* the input could not be read, which says nothing about the data */
    unsigned char window[BITS_WINDOW + BITS_MARGIN];
};

/* Close it even if this fails. */
MUST_CHECK int jpeg_stream_open(struct jpeg_stream *stream, struct input *input);
void jpeg_stream_close(struct jpeg_stream *stream);

/* Moves the input past all that was read. */
MUST_CHECK int jpeg_stream_commit(struct jpeg_stream *stream);

/* Reads a marker, which ends any entropy-coded data. False if some of that data was not taken, or
 * more than there was. */
bool jpeg_stream_marker(struct jpeg_stream *stream, unsigned *marker);

/* Reads the segment after a marker. The view lasts until the next call. */
bool jpeg_stream_segment(struct jpeg_stream *stream, const unsigned char **data, size_t *size);

bool jpeg_stream_fill(struct jpeg_stream *stream);

/* Call this before each MCU. False if the data has run out. */
KERNEL_INLINE bool jpeg_stream_ensure(struct jpeg_stream *stream)
{
    return stream->bits.next + BITS_MARGIN <= stream->window + stream->size ||
           jpeg_stream_fill(stream);
}

/* Leaves at least BITS_AFTER_REFILL bits, without a branch. */
KERNEL_INLINE void bits_refill(struct bits *bits)
{
    uint64_t bytes;

    memcpy(&bytes, bits->next, sizeof bytes);
    bits->word |= be64toh(bytes) >> bits->count;
    bits->next += (63 - bits->count) / 8;
    bits->count |= BITS_AFTER_REFILL;
}

KERNEL_INLINE void bits_drop(struct bits *bits, unsigned count)
{
    bits->word <<= count;
    bits->count -= count;
}

/* `count` may be 0. */
KERNEL_INLINE uint64_t bits_take(struct bits *bits, unsigned count)
{
    uint64_t value = bits->word >> 1 >> (63 - count);

    bits_drop(bits, count);
    return value;
}

#endif
