/* Writes and detects BMP. libvips has it only through ImageMagick, which picks a decoder by content
 * and can run other programs. */
#include "format/image/bmp.h"

#include <string.h>

#include "format/image/bytes.h"
#include "format/image/still.h"
#include "format/signature.h"

enum {
    GREY_LEVELS = 256,
    PALETTE_SIZE = 4 * GREY_LEVELS,
    PIXELS_PER_METRE = 3780 /* 96 to the inch */
};

/* Grey has a palette. Alpha needs masks, which need the long header. */
static int write_header(const struct image *image, unsigned pixel_size, size_t row_size,
                        struct output *output)
{
    unsigned char header[BMP_FILE_HEADER_SIZE + BMP_V5_SIZE + PALETTE_SIZE] = "BM";
    unsigned char *info = header + BMP_FILE_HEADER_SIZE;
    size_t info_size = pixel_size == 4 ? BMP_V5_SIZE : BMP_INFO_SIZE;
    size_t size = BMP_FILE_HEADER_SIZE + info_size + (pixel_size == 1 ? PALETTE_SIZE : 0);
    uint64_t data_size = row_size * image->height;

    if (size + data_size > UINT32_MAX)
        return fail("found an image of 4 GiB or more, which bmp cannot hold: write tiff");
    store_little_endian(header + BMP_FILE_SIZE, 4, size + data_size);
    store_little_endian(header + BMP_DATA_OFFSET, 4, size);
    store_little_endian(info, 4, info_size);
    store_little_endian(info + BMP_WIDTH, 4, image->width);
    store_little_endian(info + BMP_HEIGHT, 4, image->height);
    store_little_endian(info + BMP_PLANES, 2, 1);
    store_little_endian(info + BMP_BITS, 2, 8 * (uint64_t)pixel_size);
    store_little_endian(info + BMP_DATA_SIZE, 4, data_size);
    store_little_endian(info + BMP_DENSITY_X, 4, PIXELS_PER_METRE);
    store_little_endian(info + BMP_DENSITY_Y, 4, PIXELS_PER_METRE);
    if (pixel_size == 4) {
        static const uint32_t masks[] = {0xff0000, 0xff00, 0xff, 0xff000000};

        store_little_endian(info + BMP_COMPRESSION, 4, BMP_BITFIELDS);
        memcpy(info + BMP_MASKS, masks, sizeof masks);
        store_little_endian(info + BMP_COLOR_SPACE, 4, BMP_SPACE_SRGB);
    }
    for (size_t level = 0; pixel_size == 1 && level < GREY_LEVELS; level++)
        memset(info + info_size + 4 * level, (int)level, 3);
    return output_write(output, header, size);
}

/* To blue, green, red and perhaps alpha, from RGB or from grey and alpha. */
static void reorder_row(unsigned char *to, size_t to_size, const unsigned char *from,
                        size_t channels, size_t width)
{
    size_t step = channels >= 3;

    for (size_t x = 0; x < width; x++, to += to_size, from += channels) {
        to[0] = from[2 * step];
        to[1] = from[step];
        to[2] = from[0];
        if (to_size == 4)
            to[3] = from[channels - 1];
    }
}

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    const struct image *image = &bitmap->image;
    unsigned channels = image->pixfmt->channels;
    unsigned pixel_size = image->pixfmt->has_alpha ? 4 : channels;
    size_t row_size = size_round_up(image->width * pixel_size, 4);
    struct buffer *row = &bitmap->scratch;

    (void)options;
    if (buffer_prepare(row, row_size, 1) < 0 ||
        write_header(image, pixel_size, row_size, output) < 0)
        return -1;
    memset(row->data, 0, row_size);
    for (size_t y = image->height; y-- > 0;) {
        const unsigned char *from = bitmap->pixels.data + y * image->width * channels;

        if (channels == 1)
            memcpy(row->data, from, image->width);
        else
            reorder_row(row->data, pixel_size, from, channels, image->width);
        if (output_write(output, row->data, row_size) < 0)
            return -1;
    }
    return 0;
}

/* The zeros are the two reserved fields. */
static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const struct signature signature = {PATTERN("BM????\0\0\0\0")};

    return signature_find(head, size, &signature, 1, NULL);
}

const struct format format_bmp = {
    .name = "bmp",
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_writer,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .allows_trailer = true,
            .decode = bmp_decode,
            .encode = encode,
        },
};
