#include "format/vips/gif.h"

#include "format/image/still.h"
#include "format/image/still_or_sequence.h"
#include "format/signature.h"
#include "format/vips/vips_read.h"
#include "format/vips/vips_write.h"

enum {
    HEADER_SIZE = 13,
    HEADER_FLAGS = 10,
    EXTENSION = '!',
    EXTENSION_HEADER_SIZE = 2,
    IMAGE = ',',
    IMAGE_HEADER_SIZE = 11, /* with the code size, which comes after the palette */
    IMAGE_FLAGS = 9,

    /* A code of 12 bits gives at most 4096 pixels. */
    MOST_PIXELS_PER_BYTE = 4096,
    LARGEST_SIDE = UINT16_MAX
};

/* An image need not cover the whole screen. */
#define MOST_UNCOVERED_PIXELS (4 * MIB)

struct extent {
    unsigned images; /* counted up to 2 */
    size_t size;     /* of a file with fewer; more than the input has if it is cut off */
};

static size_t palette_size(unsigned flags)
{
    return flags & 0x80 ? (size_t)6 << (flags & 7) : 0;
}

/* Past the end of the input, bytes are 0, which ends every list in a GIF. */
static int peek_byte(struct input *input, size_t at, unsigned *byte)
{
    const unsigned char *bytes;
    size_t size;

    if (input_peek(input, at + 1, &bytes, &size) < 0)
        return -1;
    *byte = at < size ? bytes[at] : 0;
    return 0;
}

/* Moves *at past an extension or an image, each of which ends in a list of counted blocks. */
static int pass_part(struct input *input, unsigned kind, size_t *at)
{
    unsigned byte = 0;

    if (kind == IMAGE && peek_byte(input, *at + IMAGE_FLAGS, &byte) < 0)
        return -1;
    *at += kind == IMAGE ? IMAGE_HEADER_SIZE + palette_size(byte) : EXTENSION_HEADER_SIZE;
    for (byte = 1; byte > 0; *at += 1 + byte) {
        if (peek_byte(input, *at, &byte) < 0)
            return -1;
    }
    return 0;
}

static int measure(struct input *input, struct extent *extent)
{
    unsigned byte;

    if (peek_byte(input, HEADER_FLAGS, &byte) < 0)
        return -1;
    *extent = (struct extent){.size = HEADER_SIZE + palette_size(byte)};
    for (;;) {
        if (peek_byte(input, extent->size, &byte) < 0)
            return -1;
        extent->images += byte == IMAGE;
        if ((byte != IMAGE && byte != EXTENSION) || extent->images > 1)
            break;
        if (pass_part(input, byte, &extent->size) < 0)
            return -1;
    }
    extent->size++; /* the trailer */
    return 0;
}

int gif_is_animated(struct input *input, bool *is_animated)
{
    struct extent extent;

    if (measure(input, &extent) < 0)
        return -1;
    *is_animated = extent.images > 1;
    return 0;
}

static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const struct signature signatures[] = {{PATTERN("GIF87a")}, {PATTERN("GIF89a")}};
    const char *meaning;

    return signature_find(head, size, signatures, COUNT_OF(signatures), &meaning);
}

static struct pages *open_pages(struct input *input, const struct read_options *options)
{
    struct extent extent;
    const unsigned char *bytes;

    if (measure(input, &extent) < 0 || vips_peek_file(input, extent.size, &bytes) < 0)
        return NULL;
    if (bytes[extent.size - 1] != ';') {
        error_set(ERROR_DATA, "found a damaged GIF: byte %zu begins no block", extent.size - 1);
        return NULL;
    }

    const struct vips_file file = {
        .title = "GIF",
        .loader = "gifload_buffer",
        .size = extent.size,
        .has_spare_alpha = true, /* encoders declare a transparent colour that they do not use */
        .most_pixels = extent.size * MOST_PIXELS_PER_BYTE + MOST_UNCOVERED_PIXELS,
    };
    return vips_open_pages(input, options, &file);
}

static int call_saver(const char *operation, struct vips_image *image, struct vips_blob **file,
                      const struct vips_pixels *pixels, const struct write_options *options)
{
    (void)pixels;
    (void)options;
    return vips.call(operation, image, file, NULL);
}

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    static const struct vips_saver saver = {"GIF", "gifsave_buffer", LARGEST_SIDE, call_saver};

    return vips_write_bitmap(&saver, bitmap, options, output);
}

static struct sink *write_as_video(const struct format *format, struct output *output,
                                   const struct write_options *options)
{
    (void)format;
    return format_gif.writer(&format_gif, output, options);
}

const struct format format_still_gif = {
    .name = "gif",
    .settings = SETTING_RATE | SETTING_ENCODER | SETTING_AUDIO,
    .sniff = sniff,
    .reader = still_reader,
    .writer = still_or_sequence_writer,
    .open_pages = open_pages,
    .sequence_writer = write_as_video,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_only_rgb = true,
            .allows_trailer = true,
            .encode = encode,
        },
};
