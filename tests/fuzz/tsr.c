/* The stream reader, and tgather. What they accept must be written so that it is accepted again. */
#include <string.h>

#include "io/deferred.h"
#include "op/shard/gather.h"
#include "stream/tsr.h"
#include "stream/wire.h"
#include "tests/fuzz/fuzz.h"

static const struct read_options options = {.threads = 1};

/* A fuzzer cannot guess checksums, and would never get past the first header. */
static void mend_checksums(uint8_t *data, size_t size)
{
    struct wire_header header;
    bool is_checked = false;

    for (size_t at = 0; size - at >= sizeof header;) {
        size_t room = size - at - sizeof header;

        memcpy(&header, data + at, sizeof header);
        size_t body_size = size_min(header.body_size, room);
        if (wire_kind_of(&header) == WIRE_START)
            is_checked = header.fields[0] == WIRE_CHECKED;
        if (wire_kind_of(&header) == WIRE_RECORD || is_checked)
            header.body_checksum = wire_checksum(0, data + at + sizeof header, body_size);
        header.checksum = wire_checksum(0, &header, offsetof(struct wire_header, checksum));
        memcpy(data + at, &header, sizeof header);
        at += sizeof header + size_min(body_size + wire_padding(body_size), room);
    }
}

static int copy_stream(struct input *input, struct sink *sink)
{
    struct source *source = tsr_reader(input);
    enum item item = ITEM_RECORD;
    int status = 0;

    CHECK(source);
    while (status == 0 && (status = source_next(source, &item)) == 0 && item != ITEM_END)
        status =
            item == ITEM_RECORD ? sink_copy_record(sink, source) : sink_copy_shard(sink, source);
    source_free(source);
    return status;
}

static int join_shards(struct input *input, struct sink *sink)
{
    struct phrase path = fuzz_path(input);
    int status = gather((char *[]){path.text}, 1, &options, sink);

    input_close(input);
    return status;
}

static void decode_stream(struct input *input)
{
    struct source *source = tsr_reader(input);

    CHECK(source);
    fuzz_drain(deferred_step(source, &options));
    source_free(source);
}

/* `work` frees the input. Returns what it wrote, or NULL if it refused the stream. */
static struct input *rewrite(struct input *input, int (*work)(struct input *, struct sink *))
{
    int fd = memfd_create("copy", 0);
    struct output output;

    output_init(&output, fd, "copy");
    struct sink *sink = tsr_writer(&output);
    CHECK(sink);
    struct input *copy = work(input, sink) == 0 && sink_finish(sink) == 0
                             ? input_range(fd, 0, output.size, "copy")
                             : NULL;

    sink_free(sink);
    output_free(&output);
    close(fd);
    return copy;
}

static void accept_again(struct input *written)
{
    if (!written)
        return;

    struct input *copy = rewrite(written, copy_stream);
    CHECK(copy);
    input_close(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *mended = allocate(size, 1);

    CHECK(mended);
    memcpy(mended, data, size);
    mend_checksums(mended, size);
    fuzz_drain(tsr_reader(fuzz_input(data, size)));
    fuzz_drain(tsr_reader(fuzz_input(mended, size)));
    decode_stream(fuzz_input(mended, size));
    accept_again(rewrite(fuzz_input(mended, size), copy_stream));
    accept_again(rewrite(fuzz_input(mended, size), join_shards));
    free(mended);
    return 0;
}
