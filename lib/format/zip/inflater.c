#include "format/zip/inflater.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "format/isal/isal_inflate.h"

/* zlib inflates this much in about the time that ISA-L takes to load. */
#define SMALL_STREAM (64 * KIB)

struct inflater {
    struct input *input;
    const struct inflate_method *method;
    max_align_t state[];
};

static int start_zlib(void *state)
{
    return inflateInit2((z_stream *)state, -MAX_WBITS) == Z_OK ? 0 : fail_memory();
}

static int run_zlib(void *state, struct inflate_step *step)
{
    z_stream *stream = state;

    stream->next_in = step->in;
    stream->avail_in = step->in_size;
    stream->next_out = step->out;
    stream->avail_out = step->out_size;

    int status = inflate(stream, Z_NO_FLUSH);
    step->is_damaged = status != Z_OK && status != Z_STREAM_END;
    step->in_size = stream->avail_in;
    step->out_size = stream->avail_out;
    return status == Z_MEM_ERROR ? fail_memory() : 0;
}

static void release_zlib(void *state)
{
    inflateEnd(state);
}

struct inflater *inflater_new(struct input *input)
{
    static const struct inflate_method zlib = {sizeof(z_stream), start_zlib, run_zlib,
                                               release_zlib};
    const struct inflate_method *method = NULL;

#ifdef HAVE_ISAL
    if (input_available(input) > SMALL_STREAM)
        method = isal_inflate_method();
#endif
    if (!method)
        method = &zlib;

    struct inflater *inflater = allocate(1, sizeof *inflater + method->state_size);
    if (!inflater)
        return NULL;
    inflater->input = input;
    inflater->method = method;
    if (method->start(inflater->state) == 0)
        return inflater;
    inflater_free(inflater);
    return NULL;
}

void inflater_free(struct inflater *inflater)
{
    if (inflater && inflater->method->release)
        inflater->method->release(inflater->state);
    free(inflater);
}

int inflater_read(struct inflater *inflater, void *data, size_t size)
{
    struct inflate_step step = {.out_size = (uint32_t)size};

    while (step.out_size > 0) {
        uint32_t room = step.out_size;
        size_t available;

        if (input_peek(inflater->input, 1, &step.in, &available) < 0)
            return -1;
        step.in_size = (uint32_t)available;
        step.out = (unsigned char *)data + size - room;
        if (inflater->method->run(inflater->state, &step) < 0)
            return -1;
        if (step.is_damaged || (step.in_size == available && step.out_size == room))
            return fail("found damaged compressed data, expected a deflate stream");
        input_consume(inflater->input, available - step.in_size);
    }
    return 0;
}
