#include "format/tiff/tiff_write.h"

#include <libdeflate.h>
#include <string.h>

#include "format/image/bytes.h"

/* Large enough to compress well, and small enough for a reader that wants a few rows. */
#define STRIP_SIZE (256 * KIB)

enum {
    HEADER_SIZE = 16, /* of BigTIFF. TIFF leaves half of it unused */
    DEFLATE_LEVEL = 6,
    HORIZONTAL_PREDICTOR = 2,
    UNIT_NONE = 1,

    /* With its longer values, but without those for each sample and strip. */
    LARGEST_DIRECTORY = 512
};

enum field_type {
    TYPE_SHORT = 3,
    TYPE_LONG = 4,
    TYPE_RATIONAL = 5,
    TYPE_UNDEFINED = 7,
    TYPE_LONG8 = 16
};

/* What a page's directory will say. */
struct written_page {
    uint64_t width;
    uint64_t height;
    enum dtype dtype;
    unsigned samples;
    unsigned colors;
    bool has_alpha;
    bool has_predictor;
    int64_t aspect[2];
    uint64_t profile_offset;
    uint64_t profile_size;
    uint64_t rows_per_strip;
    uint64_t offset; /* of the first strip; the others follow it */
};

static struct output *destination(struct tiff_writer *writer)
{
    return writer->output->patchable ? writer->output : &writer->spill.output;
}

static int append(struct tiff_writer *writer, const void *data, size_t size)
{
    writer->size += size;
    return output_write(destination(writer), data, size);
}

/* Values and directories start at even offsets. */
static int align(struct tiff_writer *writer)
{
    return append(writer, "", writer->size % 2);
}

static int start(struct tiff_writer *writer)
{
    writer->size = HEADER_SIZE;
    return writer->output->patchable ? output_zeros(writer->output, HEADER_SIZE)
                                     : spill_open(&writer->spill);
}

/* Each sample becomes its difference from the one in the pixel before. */
static void subtract_neighbours(struct bitmap *bitmap)
{
    size_t step = bitmap->image.pixfmt->channels;
    size_t count = bitmap->image.width * step;
    uint8_t *bytes = bitmap->pixels.data;
    uint16_t *words = (uint16_t *)bytes;

    for (size_t row = 0; row < count * bitmap->image.height; row += count) {
        for (size_t i = row + count; i-- > row + step;) {
            if (bitmap->image.dtype == DTYPE_U8)
                bytes[i] = (uint8_t)(bytes[i] - bytes[i - step]);
            else
                words[i] = (uint16_t)(words[i] - words[i - step]);
        }
    }
}

/* `compressor` may be NULL. */
static int write_strips(struct tiff_writer *writer, struct bitmap *bitmap, size_t strip_size,
                        struct libdeflate_compressor *compressor)
{
    struct buffer *packed = &bitmap->scratch;

    if (compressor &&
        buffer_prepare(packed, libdeflate_zlib_compress_bound(compressor, strip_size), 1) < 0)
        return -1;
    for (size_t at = 0; at < bitmap->pixels.size; at += strip_size) {
        const unsigned char *data = bitmap->pixels.data + at;
        uint64_t size = size_min(strip_size, bitmap->pixels.size - at);

        if (compressor)
            size = libdeflate_zlib_compress(compressor, data, size, packed->data, packed->size);
        if (append(writer, compressor ? packed->data : data, size) < 0 ||
            buffer_append(&writer->strips, &size, sizeof size) < 0)
            return -1;
    }
    return 0;
}

static struct written_page describe(const struct tiff_writer *writer, const struct bitmap *bitmap)
{
    const struct image *image = &bitmap->image;
    unsigned samples = image->pixfmt->channels;
    struct written_page page = {
        .width = image->width,
        .height = image->height,
        .dtype = image->dtype,
        .samples = samples,
        .colors = samples == 3 || samples == 4 ? 3 : 1,
        .has_alpha = image->pixfmt->has_alpha,
        .has_predictor =
            writer->compresses && (image->dtype == DTYPE_U8 || image->dtype == DTYPE_U16),
        .rows_per_strip =
            size_clamp(STRIP_SIZE / (image->width * bitmap_pixel_size(bitmap)), 1, image->height),
    };

    if (!tags_integers(&bitmap->tags, "aspect", page.aspect, 2) || page.aspect[0] <= 0 ||
        page.aspect[1] <= 0 || page.aspect[0] > UINT32_MAX || page.aspect[1] > UINT32_MAX)
        page.aspect[0] = page.aspect[1] = 1;
    return page;
}

int tiff_writer_add(struct tiff_writer *writer, struct bitmap *bitmap)
{
    struct written_page page = describe(writer, bitmap);
    struct tag profile;

    if (writer->size == 0 && start(writer) < 0)
        return -1;
    if (!tags_find(&bitmap->tags, "icc", &profile))
        profile = (struct tag){.value = ""};
    page.profile_offset = writer->size;
    page.profile_size = profile.size;
    if (append(writer, profile.value, profile.size) < 0 || align(writer) < 0)
        return -1;
    page.offset = writer->size;
    if (page.has_predictor)
        subtract_neighbours(bitmap);

    struct libdeflate_compressor *compressor =
        writer->compresses ? libdeflate_alloc_compressor(DEFLATE_LEVEL) : NULL;
    if (writer->compresses && !compressor)
        return fail_memory();

    size_t strip_size = page.rows_per_strip * page.width * bitmap_pixel_size(bitmap);
    int status = write_strips(writer, bitmap, strip_size, compressor);
    libdeflate_free_compressor(compressor);
    return status < 0 || align(writer) < 0 ? -1 : buffer_append(&writer->pages, &page, sizeof page);
}

/* A directory in the making. In the file, the values that do not fit in an entry come first. */
struct directory {
    size_t offset_size; /* 4, or 8 in a BigTIFF */
    uint64_t offset;    /* of `values` */
    struct buffer values;
    struct buffer entries;
    bool has_failed;
};

static void put_number(struct directory *directory, struct buffer *buffer, size_t size,
                       uint64_t number)
{
    unsigned char bytes[sizeof number];

    store_little_endian(bytes, size, number);
    directory->has_failed |= buffer_append(buffer, bytes, size) < 0;
}

static void put_entry(struct directory *directory, enum tiff_tag tag, enum field_type type,
                      uint64_t count, uint64_t value)
{
    put_number(directory, &directory->entries, 2, tag);
    put_number(directory, &directory->entries, 2, type);
    put_number(directory, &directory->entries, directory->offset_size, count);
    put_number(directory, &directory->entries, directory->offset_size, value);
}

/* Puts the entry for the `count` values that have been added since the size was `start`. */
static void end_list(struct directory *directory, enum tiff_tag tag, enum field_type type,
                     uint64_t count, size_t start)
{
    struct buffer *values = &directory->values;
    size_t size = values->size - start;

    if (size > directory->offset_size || size == 0) {
        put_entry(directory, tag, type, count, directory->offset + start);
        return;
    }
    put_entry(directory, tag, type, count, load_little_endian(values->data + start, size));
    values->size = start;
}

static void put_shorts(struct directory *directory, enum tiff_tag tag, unsigned count,
                       uint64_t value)
{
    size_t start = directory->values.size;

    for (unsigned i = 0; i < count; i++)
        put_number(directory, &directory->values, 2, value);
    end_list(directory, tag, TYPE_SHORT, count, start);
}

static void put_resolution(struct directory *directory, enum tiff_tag tag, int64_t value)
{
    size_t start = directory->values.size;

    put_number(directory, &directory->values, 4, (uint64_t)value);
    put_number(directory, &directory->values, 4, 1);
    end_list(directory, tag, TYPE_RATIONAL, 1, start);
}

static uint64_t strip_count(const struct written_page *page)
{
    return size_div_up(page->height, page->rows_per_strip);
}

static void put_strips(struct directory *directory, enum tiff_tag tag,
                       const struct written_page *page, const uint64_t *sizes)
{
    size_t start = directory->values.size;
    uint64_t offset = page->offset;

    for (uint64_t i = 0; i < strip_count(page); offset += sizes[i++])
        put_number(directory, &directory->values, directory->offset_size,
                   tag == TIFF_STRIP_OFFSETS ? offset : sizes[i]);
    end_list(directory, tag, directory->offset_size == 4 ? TYPE_LONG : TYPE_LONG8,
             strip_count(page), start);
}

/* The tags must ascend. */
static void put_page(struct directory *directory, const struct written_page *page,
                     const uint64_t *strip_sizes, bool is_compressed)
{
    put_entry(directory, TIFF_WIDTH, TYPE_LONG, 1, page->width);
    put_entry(directory, TIFF_HEIGHT, TYPE_LONG, 1, page->height);
    put_shorts(directory, TIFF_BITS_PER_SAMPLE, page->samples, 8 * dtype_size(page->dtype));
    put_shorts(directory, TIFF_COMPRESSION, 1, is_compressed ? TIFF_DEFLATE : TIFF_UNCOMPRESSED);
    put_shorts(directory, TIFF_PHOTOMETRIC, 1, page->colors == 3 ? TIFF_RGB : TIFF_BLACK_IS_ZERO);
    put_strips(directory, TIFF_STRIP_OFFSETS, page, strip_sizes);
    put_shorts(directory, TIFF_SAMPLES_PER_PIXEL, 1, page->samples);
    put_entry(directory, TIFF_ROWS_PER_STRIP, TYPE_LONG, 1, page->rows_per_strip);
    put_strips(directory, TIFF_STRIP_SIZES, page, strip_sizes);
    put_resolution(directory, TIFF_RESOLUTION_X, page->aspect[1]);
    put_resolution(directory, TIFF_RESOLUTION_Y, page->aspect[0]);
    put_shorts(directory, TIFF_PLANAR_CONFIGURATION, 1, 1);
    put_shorts(directory, TIFF_RESOLUTION_UNIT, 1, UNIT_NONE);
    if (page->has_predictor)
        put_shorts(directory, TIFF_PREDICTOR, 1, HORIZONTAL_PREDICTOR);
    if (page->samples > page->colors)
        put_shorts(directory, TIFF_EXTRA_SAMPLES, page->samples - page->colors,
                   page->has_alpha ? TIFF_UNASSOCIATED_ALPHA : TIFF_UNSPECIFIED);
    if (dtype_is_signed(page->dtype))
        put_shorts(directory, TIFF_SAMPLE_FORMAT, page->samples,
                   dtype_is_float(page->dtype) ? TIFF_FLOAT : TIFF_SIGNED);
    if (page->profile_size > 0)
        put_entry(directory, TIFF_ICC_PROFILE, TYPE_UNDEFINED, page->profile_size,
                  page->profile_offset);
}

static bool needs_bigtiff(const struct tiff_writer *writer, const struct written_page *pages,
                          size_t count)
{
    uint64_t size = writer->size + writer->strips.size;

    for (size_t i = 0; i < count; i++)
        size += LARGEST_DIRECTORY + 3 * sizeof(uint16_t) * pages[i].samples;
    return size > UINT32_MAX;
}

/* Each directory ends with the offset of the next, which is known once that one has been made.
 * Sets *first to the offset of the first. */
static int write_directories(struct tiff_writer *writer, struct directory *directory,
                             uint64_t *first)
{
    const struct written_page *pages = (const void *)writer->pages.data;
    const uint64_t *strip_sizes = (const void *)writer->strips.data;
    size_t offset_size = directory->offset_size;
    unsigned char number[sizeof(uint64_t)];

    for (size_t i = 0; i < writer->pages.size / sizeof *pages; i++) {
        size_t link_size = i > 0 ? offset_size : 0;
        size_t count_size = offset_size == 4 ? 2 : 8;

        directory->offset = writer->size + link_size;
        directory->values.size = directory->entries.size = 0;
        put_page(directory, &pages[i], strip_sizes, writer->compresses);
        strip_sizes += strip_count(&pages[i]);
        put_number(directory, &directory->values, count_size,
                   directory->entries.size / (4 + 2 * offset_size));

        uint64_t offset = directory->offset + directory->values.size - count_size;
        if (i == 0)
            *first = offset;
        store_little_endian(number, offset_size, offset);
        if (directory->has_failed || append(writer, number, link_size) < 0 ||
            append(writer, directory->values.data, directory->values.size) < 0 ||
            append(writer, directory->entries.data, directory->entries.size) < 0)
            return -1;
    }
    return output_zeros(destination(writer), offset_size);
}

int tiff_writer_finish(struct tiff_writer *writer)
{
    bool is_big = needs_bigtiff(writer, (const void *)writer->pages.data,
                                writer->pages.size / sizeof(struct written_page));
    struct directory directory = {.offset_size = is_big ? 8 : 4};
    unsigned char header[HEADER_SIZE] = {'I', 'I', is_big ? '+' : '*', 0, 8};
    uint64_t first = 0;
    int status = write_directories(writer, &directory, &first);

    buffer_free(&directory.values);
    buffer_free(&directory.entries);
    if (status < 0)
        return -1;
    store_little_endian(header + directory.offset_size, directory.offset_size, first);
    if (writer->output->patchable)
        return output_patch(writer->output, 0, header, sizeof header);
    if (output_write(writer->output, header, sizeof header) < 0)
        return -1;
    return spill_replay(&writer->spill, writer->output);
}

void tiff_writer_free(struct tiff_writer *writer)
{
    spill_free(&writer->spill);
    buffer_free(&writer->pages);
    buffer_free(&writer->strips);
}
