#include "format/zip/inflater.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

struct inflater {
    struct input *input;
    z_stream stream;
};

struct inflater *inflater_new(struct input *input)
{
    struct inflater *inflater = allocate(1, sizeof *inflater);

    if (!inflater)
        return NULL;
    inflater->input = input;
    if (inflateInit2(&inflater->stream, -MAX_WBITS) == Z_OK)
        return inflater;
    free(inflater);
    error_set_memory();
    return NULL;
}

void inflater_free(struct inflater *inflater)
{
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}

int inflater_read(struct inflater *inflater, void *data, size_t size)
{
    z_stream *stream = &inflater->stream;

    stream->next_out = data;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0) {
        size_t available;

        if (input_peek(inflater->input, 1, &stream->next_in, &available) < 0)
            return -1;
        stream->avail_in = (uInt)available;

        int status = inflate(stream, Z_NO_FLUSH);
        input_consume(inflater->input, available - stream->avail_in);
        if (status == Z_MEM_ERROR)
            return fail_memory();
        if (status != Z_OK && (status != Z_STREAM_END || stream->avail_out > 0))
            return fail("found damaged compressed data, expected a deflate stream");
    }
    return 0;
}
