/* The stream reader. Whatever it accepts, the writer must write so that it is accepted again. */
#include <string.h>

#include "stream/tsr.h"
#include "stream/wire.h"
#include "tests/fuzz/fuzz.h"

/* A fuzzer cannot guess checksums, and would never get past the first header. */
static void mend_checksums(uint8_t *data, size_t size)
{
    struct wire_header header;

    for (size_t at = 0; size - at >= sizeof header;) {
        size_t room = size - at - sizeof header;

        memcpy(&header, data + at, sizeof header);
        size_t body_size = size_min(header.body_size, room);
        if (wire_kind_of(&header) == WIRE_RECORD)
            header.body_checksum = wire_checksum(0, data + at + sizeof header, body_size);
        header.checksum = wire_checksum(0, &header, offsetof(struct wire_header, checksum));
        memcpy(data + at, &header, sizeof header);
        at += sizeof header + size_min(body_size + wire_padding(body_size), room);
    }
}

static int copy_stream(struct source *source, struct sink *sink)
{
    for (enum item item; source_next(source, &item) == 0;) {
        if (item == ITEM_END)
            return sink_finish(sink);
        if ((item == ITEM_RECORD ? sink_copy_record(sink, source) : sink_copy_shard(sink, source)) <
            0)
            break;
    }
    return -1;
}

/* Frees the input. Returns the copy, or NULL if the stream is refused. */
static struct input *rewrite(struct input *input)
{
    int fd = memfd_create("copy", 0);
    struct output output;

    output_init(&output, fd, "copy");
    struct source *source = tsr_reader(input);
    struct sink *sink = tsr_writer(&output);
    CHECK(source && sink);
    struct input *copy =
        copy_stream(source, sink) == 0 ? input_range(fd, 0, output.size, "copy") : NULL;

    source_free(source);
    sink_free(sink);
    output_free(&output);
    close(fd);
    return copy;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *mended = allocate(size, 1);

    CHECK(mended);
    memcpy(mended, data, size);
    mend_checksums(mended, size);
    fuzz_drain(tsr_reader(fuzz_input(data, size)));
    fuzz_drain(tsr_reader(fuzz_input(mended, size)));

    struct input *copy = rewrite(fuzz_input(mended, size));
    if (copy) {
        copy = rewrite(copy);
        CHECK(copy);
    }
    input_close(copy);
    free(mended);
    return 0;
}
