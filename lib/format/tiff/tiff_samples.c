/* From the strips or tiles of a page, both called blocks here, to one array of samples. */
#include "format/tiff/tiff_page.h"

#include <inttypes.h>
#include <string.h>

#include "format/image/decoded.h"
#include "kernels/image/orient.h"

enum {
    SEPARATE_PLANES = 2,
    RGBA_SIZE = 4
};

struct layout {
    uint64_t width;
    uint64_t height;
    enum dtype dtype;
    enum tiff_compression compression;
    bool is_tiled;
    uint64_t block_width;
    uint64_t block_height;
    unsigned block_samples; /* of a pixel: 1 if each sample has a plane of its own */
    uint64_t block_row_size;
    uint64_t blocks_across;
    uint64_t blocks_in_plane;
    uint64_t blocks;
};

/* Where a block lies, without what a tile has beyond the edges of the image. */
struct block_place {
    uint64_t left;
    uint64_t top;
    uint64_t width;
    uint64_t height;
    uint64_t plane;
};

static enum dtype dtype_of(unsigned format, unsigned bits)
{
    bool is_unsigned = format == TIFF_UNSIGNED || format == TIFF_UNTYPED;

    if (is_unsigned && bits >= 1 && bits <= 16)
        return bits <= 8 ? DTYPE_U8 : DTYPE_U16;
    for (enum dtype dtype = DTYPE_U8; dtype < DTYPE_COUNT; dtype++) {
        bool fits = dtype_is_float(dtype)    ? format == TIFF_FLOAT
                    : dtype_is_signed(dtype) ? format == TIFF_SIGNED
                                             : is_unsigned;

        if (fits && 8 * dtype_size(dtype) == bits)
            return dtype;
    }
    return DTYPE_NONE;
}

static uint32_t block_count(const struct tiff_file *file)
{
    return (libtiff.IsTiled(file->tiff) ? libtiff.NumberOfTiles
                                        : libtiff.NumberOfStrips)(file->tiff);
}

static int read_layout(const struct tiff_page *page, struct layout *layout)
{
    const struct tiff_file *file = page->file;
    unsigned format = tiff_short(file, TIFF_SAMPLE_FORMAT, TIFF_UNSIGNED);
    bool has_planes = tiff_short(file, TIFF_PLANAR_CONFIGURATION, 1) == SEPARATE_PLANES;
    uint32_t width = tiff_long(file, TIFF_WIDTH, 0);
    uint32_t height = tiff_long(file, TIFF_HEIGHT, 0);
    bool is_tiled = libtiff.IsTiled(file->tiff);

    *layout = (struct layout){
        .width = width,
        .height = height,
        .dtype = dtype_of(format, page->bits),
        .compression = tiff_short(file, TIFF_COMPRESSION, TIFF_UNCOMPRESSED),
        .is_tiled = is_tiled,
        .block_width = is_tiled ? tiff_long(file, TIFF_TILE_WIDTH, 0) : width,
        .block_height = is_tiled ? tiff_long(file, TIFF_TILE_HEIGHT, 0)
                                 : size_min(tiff_long(file, TIFF_ROWS_PER_STRIP, height), height),
        .block_samples = has_planes ? 1 : page->samples.channels,
    };
    if (layout->dtype == DTYPE_NONE)
        return fail("found a TIFF of %u bits in sample format %u, which is not read", page->bits,
                    format);
    if (size_min(layout->block_width, layout->block_height) == 0 || size_min(width, height) == 0 ||
        size_max(layout->block_width, layout->block_height) > IMAGE_MAX_SIDE)
        return fail("found a TIFF with sides of 0 or of more than %d", IMAGE_MAX_SIDE);
    layout->block_row_size =
        size_div_up(layout->block_width * layout->block_samples * page->bits, 8);
    layout->blocks_across = size_div_up(width, layout->block_width);
    layout->blocks_in_plane = layout->blocks_across * size_div_up(height, layout->block_height);
    if (!size_mul(layout->blocks_in_plane, has_planes ? page->samples.channels : 1,
                  &layout->blocks) ||
        layout->blocks != block_count(file))
        return fail("found a damaged TIFF: its strips or tiles do not fit its size");
    return 0;
}

static struct block_place place_of(const struct layout *layout, uint64_t index)
{
    uint64_t left = index % layout->blocks_across * layout->block_width;
    uint64_t top = index % layout->blocks_in_plane / layout->blocks_across * layout->block_height;

    return (struct block_place){left, top, size_min(layout->block_width, layout->width - left),
                                size_min(layout->block_height, layout->height - top),
                                index / layout->blocks_in_plane};
}

static uint64_t stored_rows(const struct layout *layout, uint64_t index)
{
    return layout->is_tiled ? layout->block_height : place_of(layout, index).height;
}

/* The most bytes of samples that one byte of a block can give. Subsampled YCbCr can triple it. */
static uint64_t best_ratio(const struct tiff_page *page, enum tiff_compression compression)
{
    uint64_t subsampling = page->photometric == TIFF_YCBCR ? 3 : 1;

    switch (compression) {
    case TIFF_UNCOMPRESSED:
        return subsampling;
    case TIFF_PACKBITS:
        return subsampling * 64;
    case TIFF_DEFLATE:
    case TIFF_OLD_DEFLATE:
        return subsampling * 1032;
    case TIFF_LZW:
    case TIFF_JPEG:
        return subsampling * 4096;
    default:
        return subsampling * 65536;
    }
}

int tiff_claim_blocks(struct tiff_file *file)
{
    for (uint32_t i = 0, count = block_count(file); i < count; i++) {
        uint64_t size = libtiff.GetStrileByteCount(file->tiff, i);

        if (size == 0)
            break;
        if (tiff_file_claim(file, libtiff.GetStrileOffset(file->tiff, i), size) < 0)
            return -1;
    }
    return 0;
}

/* Refuses a size that the file's bytes cannot fill, before memory is spent on it. */
static int confirm_size(const struct tiff_page *page, const struct layout *layout)
{
    uint64_t ratio = best_ratio(page, layout->compression);

    if (tiff_claim_blocks(page->file) < 0)
        return -1;
    for (uint32_t i = 0; i < layout->blocks; i++) {
        /* The strips of old JPEG need not state their sizes. */
        uint64_t held = layout->compression == TIFF_OLD_JPEG
                            ? page->file->size / layout->blocks
                            : libtiff.GetStrileByteCount(page->file->tiff, i);
        uint64_t size;

        if (!size_mul(layout->block_row_size, stored_rows(layout, i), &size) ||
            held < size_div_up(size, ratio))
            return fail("found a TIFF of %" PRIu64 "x%" PRIu64 " pixels with too few bytes for "
                        "them: it is cut off or damaged",
                        layout->width, layout->height);
    }
    return 0;
}

static int prepare(const struct tiff_page *page, const struct layout *layout, enum dtype dtype,
                   size_t pixel_size, struct bitmap *bitmap)
{
    uint64_t size;

    if (bitmap_prepare(bitmap, page->file->input, layout->width, layout->height, 1, dtype,
                       UINT64_MAX) < 0)
        return -1;
    bitmap->image.pixfmt = &page->samples;
    bitmap->pixels.size = 0;
    if (!size_mul(layout->width * layout->height, pixel_size, &size))
        return fail("found a TIFF of 2^63 bytes or more");
    if (buffer_reserve(&bitmap->pixels, size + ORIENT_SLACK) < 0)
        return -1;
    bitmap->pixels.size = image_size(&bitmap->image);
    return 0;
}

/* Sample `index` of a row whose samples have fewer bits than their type, the highest bit first. */
static unsigned packed_sample(const unsigned char *row, uint64_t index, unsigned bits)
{
    uint64_t end = (index + 1) * bits;
    uint32_t window = 0;

    for (uint64_t at = index * bits / 8; at < size_div_up(end, 8); at++)
        window = window << 8 | row[at];
    return window >> (-end % 8) & ((1U << bits) - 1);
}

/* Puts `count` samples of a row of a block at every `step`th sample from `to`. */
static void copy_row(const struct tiff_page *page, unsigned char *to, size_t size, size_t step,
                     const unsigned char *from, size_t count)
{
    unsigned stored_maximum = (1U << page->bits % 16) - 1;
    unsigned maximum = page->photometric == TIFF_PALETTE ? stored_maximum
                       : size == 1                       ? UINT8_MAX
                                                         : UINT16_MAX;

    if (page->bits == 8 * size && step == 1) {
        memcpy(to, from, count * size);
    } else if (page->bits == 8 * size) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * step * size, from + i * size, size);
    } else {
        for (size_t i = 0; i < count; i++) {
            unsigned value = (packed_sample(from, i, page->bits) * maximum + stored_maximum / 2) /
                             stored_maximum;

            if (size == 1)
                to[i * step] = (uint8_t)value;
            else
                ((uint16_t *)to)[i * step] = (uint16_t)value;
        }
    }
}

static int read_block(const struct tiff_page *page, const struct layout *layout, uint32_t index,
                      struct bitmap *bitmap)
{
    struct block_place place = place_of(layout, index);
    size_t sample_size = dtype_size(layout->dtype);
    size_t step = page->samples.channels / layout->block_samples;
    size_t row_size = layout->width * bitmap_pixel_size(bitmap);
    size_t size = layout->block_row_size * stored_rows(layout, index);
    unsigned char *corner = bitmap->pixels.data + place.top * row_size +
                            place.left * bitmap_pixel_size(bitmap) + place.plane * sample_size;
    bool is_in_place = !layout->is_tiled && step == 1 && page->bits == 8 * sample_size;

    if (!is_in_place && buffer_prepare(&bitmap->scratch, size, 1) < 0)
        return -1;

    int64_t count = (layout->is_tiled ? libtiff.ReadEncodedTile : libtiff.ReadEncodedStrip)(
        page->file->tiff, index, is_in_place ? corner : bitmap->scratch.data, (int64_t)size);
    if (tiff_file_check(page->file, count == (int64_t)size) < 0)
        return -1;
    for (size_t y = 0; !is_in_place && y < place.height; y++)
        copy_row(page, corner + y * row_size, sample_size, step,
                 bitmap->scratch.data + y * layout->block_row_size,
                 place.width * layout->block_samples);
    return 0;
}

static int read_blocks(const struct tiff_page *page, const struct layout *layout,
                       struct bitmap *bitmap)
{
    if (prepare(page, layout, layout->dtype, page->samples.channels * dtype_size(layout->dtype),
                bitmap) < 0)
        return -1;
    for (uint32_t i = 0; i < layout->blocks; i++) {
        if (read_block(page, layout, i, bitmap) < 0)
            return -1;
    }
    return 0;
}

/* libtiff converts YCbCr and logarithmic luminance itself. Asked for the file's own orientation,
 * it flips nothing. */
static int read_as_rgb(struct tiff_page *page, const struct layout *layout, struct bitmap *bitmap)
{
    struct tiff_file *file = page->file;

    page->photometric = TIFF_RGB;
    page->samples.channels = 3;
    if (prepare(page, layout, DTYPE_U8, RGBA_SIZE, bitmap) < 0)
        return -1;

    unsigned char *pixels = bitmap->pixels.data;
    int succeeded = libtiff.ReadRGBAImageOriented(file->tiff, (uint32_t)layout->width,
                                                  (uint32_t)layout->height, (uint32_t *)pixels,
                                                  tiff_short(file, TIFF_ORIENTATION, 1), true);
    if (tiff_file_check(file, succeeded) < 0)
        return -1;
    decoded_drop_alpha(bitmap);
    return 0;
}

int tiff_read_samples(struct tiff_page *page, struct bitmap *bitmap)
{
    struct tiff_file *file = page->file;
    struct layout layout;

    page->samples = (struct pixfmt){
        .channels = tiff_short(file, TIFF_SAMPLES_PER_PIXEL, 1),
        .planes = 1,
    };
    page->bits = tiff_short(file, TIFF_BITS_PER_SAMPLE, 1);
    page->photometric = tiff_short(file, TIFF_PHOTOMETRIC, TIFF_BLACK_IS_ZERO);
    if (read_layout(page, &layout) < 0 || confirm_size(page, &layout) < 0)
        return -1;
    if (page->photometric == TIFF_YCBCR && layout.compression == TIFF_JPEG &&
        layout.block_samples > 1 &&
        libtiff.SetField(file->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page->photometric = TIFF_RGB;

    bool is_converted = page->photometric == TIFF_YCBCR || page->photometric == TIFF_LOG_LUV ||
                        page->photometric == TIFF_LOG_LUMINANCE;
    file->is_decoding = true;
    int status =
        is_converted ? read_as_rgb(page, &layout, bitmap) : read_blocks(page, &layout, bitmap);
    file->is_decoding = false;
    return status;
}
