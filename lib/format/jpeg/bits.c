#include "format/jpeg/bits.h"

#include "format/jpeg/frame.h"

static void empty_window(struct jpeg_stream *stream)
{
    stream->bits = (struct bits){.next = stream->window};
    stream->size = 0;
    stream->at_marker = false;
}

int jpeg_stream_open(struct jpeg_stream *stream, struct input *input)
{
    stream->input = input;
    stream->part = NULL;
    stream->offset = 0;
    stream->failed = false;
    empty_window(stream);
    if (!input_is_random_access(input))
        return 0;
    stream->part = input_part(input, input_available(input));
    return stream->part ? 0 : -1;
}

void jpeg_stream_close(struct jpeg_stream *stream)
{
    input_close(stream->part);
}

int jpeg_stream_commit(struct jpeg_stream *stream)
{
    return input_skip(stream->input, stream->offset);
}

/* Shows `wanted` bytes or more. What a pipe has brought stays in its buffer. */
static bool peek(struct jpeg_stream *stream, size_t wanted, const unsigned char **data,
                 size_t *size)
{
    size_t held = stream->part ? 0 : stream->offset;

    stream->failed =
        input_peek(stream->part ? stream->part : stream->input, held + wanted, data, size) < 0;
    if (stream->failed || *size < held + wanted)
        return false;
    *data += held;
    *size -= held;
    return true;
}

static void advance(struct jpeg_stream *stream, size_t size)
{
    stream->offset += size;
    if (stream->part)
        input_consume(stream->part, size);
}

/* Appends bytes up to the next 0xff, or that byte itself. */
static bool unstuff(struct jpeg_stream *stream)
{
    const unsigned char *data;
    size_t size;

    if (!peek(stream, 2, &data, &size))
        return false;
    size = size_min(size - 1, BITS_WINDOW - stream->size);

    const unsigned char *prefix = memchr(data, MARKER_PREFIX, size);
    bool is_stuffed = prefix && prefix[1] == 0;
    size_t count = prefix ? (size_t)(prefix - data) + is_stuffed : size;

    memcpy(stream->window + stream->size, data, count);
    stream->size += count;
    stream->at_marker = prefix && !is_stuffed;
    advance(stream, count + is_stuffed);
    return true;
}

/* Negative if zeros from past a marker were taken. */
static ptrdiff_t bits_left(const struct jpeg_stream *stream)
{
    return 8 * (stream->window + stream->size - stream->bits.next) + stream->bits.count;
}

bool jpeg_stream_fill(struct jpeg_stream *stream)
{
    if (stream->at_marker)
        return bits_left(stream) >= 0;
    stream->size -= (size_t)(stream->bits.next - stream->window);
    memmove(stream->window, stream->bits.next, stream->size);
    stream->bits.next = stream->window;
    while (stream->size < BITS_WINDOW && !stream->at_marker) {
        if (!unstuff(stream))
            return false;
    }
    if (stream->at_marker)
        memset(stream->window + stream->size, 0, BITS_MARGIN);
    return true;
}

bool jpeg_stream_marker(struct jpeg_stream *stream, unsigned *marker)
{
    const unsigned char *data;
    size_t size;

    if (bits_left(stream) < 0 || bits_left(stream) / 8 > JPEG_HARMLESS_EXTRA_BYTES)
        return false;
    empty_window(stream);
    do {
        if (!peek(stream, 2, &data, &size) || data[0] != MARKER_PREFIX)
            return false;
        *marker = data[1];
        advance(stream, *marker == MARKER_PREFIX ? 1 : 2);
    } while (*marker == MARKER_PREFIX);
    return true;
}

bool jpeg_stream_segment(struct jpeg_stream *stream, const unsigned char **data, size_t *size)
{
    if (!peek(stream, 2, data, size))
        return false;

    size_t length = (size_t)(*data)[0] << 8 | (*data)[1];
    if (length < 2 || !peek(stream, length, data, size))
        return false;
    advance(stream, length);
    *data += 2;
    *size = length - 2;
    return true;
}
