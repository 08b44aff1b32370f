#include "format/vips/gif_header.h"

#include "format/image/bytes.h"
#include "format/vips/vips_read.h"

enum {
    HEADER_SIZE = 13,
    HEADER_FLAGS = 10,
    EXTENSION = '!',
    EXTENSION_HEADER_SIZE = 2,
    IMAGE = ',',
    IMAGE_HEADER_SIZE = 11, /* with the code size, which comes after the palette */
    IMAGE_FLAGS = 9,
    IMAGE_WIDTH = 5,
    IMAGE_HEIGHT = 7,
    TRAILER = ';',
    WIDEST_CODE = 12
};

size_t gif_palette_size(unsigned flags)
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
    *at += kind == IMAGE ? IMAGE_HEADER_SIZE + gif_palette_size(byte) : EXTENSION_HEADER_SIZE;
    for (byte = 1; byte > 0; *at += 1 + byte) {
        if (peek_byte(input, *at, &byte) < 0)
            return -1;
    }
    return 0;
}

static int measure(struct input *input, struct gif_extent *extent)
{
    unsigned byte;

    if (peek_byte(input, HEADER_FLAGS, &byte) < 0)
        return -1;
    *extent = (struct gif_extent){.size = HEADER_SIZE + gif_palette_size(byte)};
    for (;;) {
        if (peek_byte(input, extent->size, &byte) < 0)
            return -1;
        extent->images += byte == IMAGE;
        if ((byte != IMAGE && byte != EXTENSION) || extent->images > 1)
            break;
        if (byte == IMAGE)
            extent->image_offset = extent->size;
        if (pass_part(input, byte, &extent->size) < 0)
            return -1;
    }
    extent->size++; /* the trailer */
    return 0;
}

int gif_is_animated(struct input *input, bool *is_animated)
{
    struct gif_extent extent;

    if (measure(input, &extent) < 0)
        return -1;
    *is_animated = extent.images > 1;
    return 0;
}

/* Reads codes from a list of counted blocks. */
struct code_reader {
    const unsigned char *next;
    unsigned left; /* bytes of the block */
    uint32_t window;
    unsigned held; /* bits of it */
};

static bool take_code(struct code_reader *reader, unsigned width, unsigned *code)
{
    for (; reader->held < width; reader->held += 8, reader->left--) {
        if (reader->left == 0 && (reader->left = *reader->next++) == 0)
            return false;
        reader->window |= (uint32_t)*reader->next++ << reader->held;
    }
    *code = reader->window & ((1U << width) - 1);
    reader->window >>= width;
    reader->held -= width;
    return true;
}

/* How many pixels LZW data gives. It needs only the length of each code's string. */
static uint64_t count_pixels(const unsigned char *data)
{
    uint16_t lengths[1 << WIDEST_CODE];
    struct code_reader reader = {data + 1};
    unsigned first_width = data[0] + 1U;

    if (first_width > WIDEST_CODE)
        return 0;

    unsigned clear = 1U << data[0];
    unsigned width = first_width;
    unsigned codes = clear + 2;
    unsigned last = 0; /* the length of the last string */
    uint64_t count = 0;
    for (unsigned code; take_code(&reader, width, &code) && code != clear + 1; count += last) {
        if (code == clear) {
            width = first_width;
            codes = clear + 2;
            last = 0;
            continue;
        }
        if (last > 0 && codes < COUNT_OF(lengths))
            lengths[codes++] = (uint16_t)(last + 1);
        if (code >= codes)
            break;
        last = code < clear ? 1 : lengths[code];
        width += codes >= 1U << width && width < WIDEST_CODE;
    }
    return count;
}

/* libvips would fill in the pixels that are missing. */
static int check_whole(const unsigned char *bytes, struct gif_extent *extent)
{
    const unsigned char *image = bytes + extent->image_offset;

    if (bytes[extent->size - 1] != TRAILER || extent->images == 0)
        return fail("found a damaged GIF: byte %zu begins no image", extent->size - 1);
    extent->pixels =
        load_little_endian(image + IMAGE_WIDTH, 2) * load_little_endian(image + IMAGE_HEIGHT, 2);
    if (count_pixels(image + IMAGE_HEADER_SIZE - 1 + gif_palette_size(image[IMAGE_FLAGS])) <
        extent->pixels)
        return fail("found a damaged GIF: it has fewer pixels than its header says");
    return 0;
}

int gif_measure_still(struct input *input, struct gif_extent *extent)
{
    const unsigned char *bytes;

    if (measure(input, extent) < 0 || vips_peek_file(input, extent->size, &bytes) < 0)
        return -1;
    return check_whole(bytes, extent);
}
