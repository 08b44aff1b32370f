#include "format/image/still_file.h"

#include <string.h>

#include "format/deferral.h"
#include "format/image/bytes.h"
#include "format/image/exif.h"
#include "format/image/pages.h"
#include "format/image/still.h"
#include "format/image/trailer.h"
#include "stream/memory_input.h"

/* A larger file is examined before it is read into memory, since it may be a long sequence. */
#define LARGEST_READ_AT_ONCE (64 * MIB)

#define MPF_LABEL "MPF"

enum {
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_START = 0xd8,
    JPEG_END = 0xd9,
    JPEG_APP2 = 0xe2,
    SEARCH_STEP = 64,

    PNG_SIGNATURE_SIZE = 8,
    PNG_CHUNK_HEADER = 8,
    PNG_CHECKSUM_SIZE = 4,

    WEBP_FIRST_CHUNK = 12,
    WEBP_FLAGS = 20,
    WEBP_ANIMATION_FLAG = 2,
};

/* In coded data, the byte 0xff is followed by 0. The compiler makes vector code of this. */
static bool may_have_marker(const unsigned char bytes[SEARCH_STEP + 1])
{
    unsigned char found = 0;

    for (size_t i = 0; i < SEARCH_STEP; i++)
        found |= (unsigned char)(-(bytes[i] == 0xff) & bytes[i + 1]);
    return found != 0;
}

/* Where the first marker other than a restart begins, or else size - 1. */
static size_t find_marker(const unsigned char *bytes, size_t size)
{
    size_t at = 0;

    for (; at + 1 < size; at++) {
        while (at % SEARCH_STEP == 0 && at + SEARCH_STEP + 1 < size && !may_have_marker(bytes + at))
            at += SEARCH_STEP;

        unsigned code = bytes[at + 1];
        if (bytes[at] == 0xff && code > 1 && code < 0xff &&
            (code < JPEG_FIRST_RESTART || code >= JPEG_START))
            break;
    }
    return at;
}

/* Moves past the next marker of a JPEG, over any coded data. */
static int next_marker(struct input *input, unsigned char *marker)
{
    for (;;) {
        const unsigned char *bytes;
        size_t size;

        if (input_expect(input, 2) < 0 || input_peek(input, 2, &bytes, &size) < 0)
            return -1;

        size_t at = find_marker(bytes, size);
        if (at + 1 < size) {
            *marker = bytes[at + 1];
            input_consume(input, at + 2);
            return 0;
        }
        input_consume(input, at);
    }
}

static int skip_segment(struct input *input, unsigned marker, struct attachments *attachments)
{
    unsigned char length[2];
    const unsigned char *body;
    size_t held;

    if (input_read(input, length, sizeof length) < 0)
        return -1;

    size_t size = size_max(load_big_endian(length, sizeof length), sizeof length) - sizeof length;
    if (input_expect(input, size) < 0 || input_peek(input, size, &body, &held) < 0)
        return -1;
    if (marker == JPEG_APP2 && size >= sizeof MPF_LABEL &&
        memcmp(body, MPF_LABEL, sizeof MPF_LABEL) == 0 && attachments->count == 0) {
        uint32_t images =
            exif_number(body + sizeof MPF_LABEL, size - sizeof MPF_LABEL, EXIF_IMAGE_COUNT);

        attachments->count = images - (images > 0);
    }
    input_consume(input, size);
    return 0;
}

static int skip_jpeg(struct input *input, struct attachments *attachments)
{
    unsigned char marker;

    if (next_marker(input, &marker) < 0)
        return -1;
    while (next_marker(input, &marker) == 0) {
        if (marker == JPEG_END)
            return 0;
        if (marker == JPEG_START)
            return fail("found the start of a JPEG, expected the end of the one before");
        if (skip_segment(input, marker, attachments) < 0)
            break;
    }
    return -1;
}

static int skip_png(struct input *input)
{
    unsigned char header[PNG_CHUNK_HEADER];

    if (input_skip(input, PNG_SIGNATURE_SIZE) < 0)
        return -1;
    do {
        if (input_read(input, header, sizeof header) < 0 ||
            input_skip(input, load_big_endian(header, 4) + PNG_CHECKSUM_SIZE) < 0)
            return -1;
    } while (memcmp(header + 4, "IEND", 4) != 0);
    return 0;
}

/* The length of a WebP that is no animation, or else 0. It spares loading libvips. */
static int measure_plain_webp(struct input *input, uint64_t *length)
{
    const unsigned char *head;
    size_t size;

    if (input_peek(input, WEBP_FLAGS + 1, &head, &size) < 0)
        return -1;

    bool is_plain = size > WEBP_FLAGS && (memcmp(head + WEBP_FIRST_CHUNK, "VP8X", 4) != 0 ||
                                          !(head[WEBP_FLAGS] & WEBP_ANIMATION_FLAG));
    *length = is_plain ? 8 + load_little_endian(head + 4, 4) : 0;
    return 0;
}

/* Moves behind a file whose format has pages. */
static int skip_pages(struct input *input, const struct format *format, uint64_t *count)
{
    static const struct read_options options = {.threads = 1};
    uint64_t length = 0;

    *count = 1;
    if (format == &format_webp && measure_plain_webp(input, &length) < 0)
        return -1;
    if (length > 0)
        return input_skip(input, length);

    struct pages *pages = format->open_pages(input, &options);
    int status = pages ? pages->ops->count(pages, count) : -1;
    pages_free(pages);
    return status;
}

/* Returns 1 if the file's structure shows one image, 0 if it shows more, or -1 if only decoding
 * can tell. The formats that have no case here are not compressed, and so are quick to decode. */
static int examine_structure(struct input *input, const struct format *format,
                             struct bitmap *bitmap)
{
    uint64_t count = 1;

    bitmap->attachments = (struct attachments){0};
    if ((format == &format_jpeg  ? skip_jpeg(input, &bitmap->attachments)
         : format == &format_png ? skip_png(input)
         : format->open_pages    ? skip_pages(input, format, &count)
                                 : -1) < 0 ||
        (count == 1 && trailer_find_next(input, bitmap, &format) < 0))
        return -1;
    return count == 1 && !format;
}

/* Returns 1, 0 or -1. */
static int holds_one_image(struct input *input, const struct format *format,
                           const struct read_options *options, struct bitmap *bitmap)
{
    uint64_t start = input->position;
    int found = options->deferral->checks_images ? -1 : examine_structure(input, format, bitmap);
    struct record decoded = {0};

    input_seek(input, start);
    if (found < 0)
        found = still_load(input, options, bitmap, &decoded);
    input_seek(input, start);
    record_free(&decoded);
    return found;
}

/* Returns as still_file_defer does. */
static int read_if_one(struct input *input, const struct format *format,
                       const struct read_options *options, struct bitmap *bitmap,
                       struct buffer *bytes)
{
    uint64_t size = input_available(input);
    int found = size > LARGEST_READ_AT_ONCE ? holds_one_image(input, format, options, bitmap) : 1;

    bytes->size = 0;
    if (found > 0 && input_append(input, size, bytes) < 0)
        return -1;
    if (size > LARGEST_READ_AT_ONCE)
        return found;

    struct input *copy = input_of_memory(bytes->data, bytes->size, input->name);
    found = copy ? holds_one_image(copy, format, options, bitmap) : -1;
    input_close(copy);
    return found;
}

int still_file_defer(struct input *input, const struct read_options *options, struct bitmap *bitmap,
                     struct buffer *bytes, struct record *record)
{
    const struct format *format;

    if (format_detect_still(input, &format) < 0)
        return -1;

    int found = format && input->is_file ? read_if_one(input, format, options, bitmap, bytes) : 0;
    if (found <= 0)
        return found;
    record->dtype = DTYPE_U8;
    record->shape = (struct shape){1, {bytes->size}};
    if (tags_set_text(&record->tags, "encoded-as", format->name) < 0 ||
        tags_set_integer(&record->tags, DEFERRED_TAG,
                         options->skip_bad ? DEFERRED_SKIPPABLE : DEFERRED_REQUIRED) < 0)
        return -1;
    return 1;
}

int still_file_count(struct input *input, uint64_t *count)
{
    const struct format *format;

    if (format_detect_still(input, &format) < 0)
        return -1;
    *count = format != NULL;
    return format && format->open_pages ? skip_pages(input, format, count) : 0;
}
