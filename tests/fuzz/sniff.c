/* Any bytes are told as one format and read as the same values: from a file, from a pipe that
 * holds them all, and from a writer that gives a few at a time. */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/hash.h"
#include "tests/fuzz/fuzz.h"

#define PIPE_CAPACITY (64 * KIB)

/* A socket holds some 250 messages. */
enum {
    SINGLE_BYTES = 96,
    LARGER_PIECES = 32,
};

struct reading {
    const struct format *format;
    bool whole;
    uint64_t hash;
};

static struct input *reading_end(const int ends[2])
{
    struct input *input = input_adopt(ends[0], "fuzz");

    close(ends[1]);
    CHECK(input);
    return input;
}

static struct input *piped(const uint8_t *data, size_t size)
{
    int ends[2];

    CHECK(pipe2(ends, O_CLOEXEC) == 0 && io_write(ends[1], data, size) == 0);
    return reading_end(ends);
}

/* A reader of datagrams sees only the next one, and an empty one as the end. So the bytes come
 * piece by piece, and yet no clock has a say. */
static struct input *dribbled(const uint8_t *data, size_t size)
{
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0);
    for (size_t at = 0, piece = 1; piece > 0; at += piece) {
        piece = size_min(at < SINGLE_BYTES ? 1 : size_div_up(size, LARGER_PIECES), size - at);
        CHECK(send(ends[1], data + at, piece, MSG_DONTWAIT) == (ssize_t)piece);
    }
    return reading_end(ends);
}

/* Frees the input. Video, HDF5 and the formats with pages would test other libraries, and a
 * metadata.json or an index would open other files. */
static struct reading read_any(struct input *input)
{
    static const struct read_options options = {.threads = 1};
    struct reading reading = {0};
    struct block block = {0};

    if (format_detect(input, &reading.format) < 0 || reading.format == &format_video ||
        reading.format == &format_metadata || reading.format == &format_safetensors_index ||
        reading.format == &format_hdf5 || reading.format->open_pages) {
        input_close(input);
        return reading;
    }

    struct source *source = reading.format->reader(input, &options);
    for (enum item item; source && !reading.whole && source_next(source, &item) == 0;) {
        reading.whole = item == ITEM_END;
        if (item != ITEM_RECORD)
            continue;
        if (source_fill(source, 64 * KIB, &block) < 0)
            break;
        reading.hash = hash_bytes(reading.hash, block.data, block.size);
    }
    block_free(&block);
    source_free(source);
    return reading;
}

static bool agree(struct reading a, struct reading b)
{
    return a.format == b.format && a.whole == b.whole && (!a.whole || a.hash == b.hash);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size = size_min(size, PIPE_CAPACITY);

    struct reading file = read_any(fuzz_input(data, size));

    CHECK(agree(file, read_any(piped(data, size))));
    /* Taken alone, the time before an M2TS packet may pass for a line: see match_transport. */
    if (size < 5 || data[4] != 'G' || !memchr(data, '\n', 4))
        CHECK(agree(file, read_any(dribbled(data, size))));
    return 0;
}
