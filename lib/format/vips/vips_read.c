#include "format/vips/vips_read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/image/convert.h"
#include "format/image/decoded.h"
#include "format/image/exif.h"
#include "format/vips/vips_api.h"

#define EXIF_PREFIX "Exif\0"
#define MILLISECOND 1000000

enum {
    /* Rows are fetched in strips that stay in the level 2 cache until they are copied. */
    STRIP_ROWS = 16,

    /* Browsers show a frame for the usual time if it states this time or less, in milliseconds. */
    IGNORED_DELAY = 10,
    USUAL_DELAY = 100
};

struct reader {
    struct pages pages;
    struct vips_file file;
    struct input *input;
    unsigned threads;
    struct buffer bytes;
    struct vips_image *image; /* one page, or all frames one below another */
    int index;                /* of the next image */
};

static int fail_damaged(const struct reader *reader)
{
    return vips_fail("found a damaged", reader->file.title);
}

static int integer_field(const struct vips_image *image, const char *name, int otherwise)
{
    int value;

    return vips.image_get_typeof(image, name) && vips.image_get_int(image, name, &value) == 0
               ? value
               : otherwise;
}

/* The size is 0 if there is none. */
static const unsigned char *blob_field(const struct vips_image *image, const char *name,
                                       size_t *size)
{
    const void *data = NULL;

    if (!vips.image_get_typeof(image, name) || vips.image_get_blob(image, name, &data, size) != 0)
        *size = 0;
    return data;
}

/* Reads only the header. `option` is NULL or the name of an option that takes `value`. */
static int load(struct reader *reader, const char *option, int value)
{
    struct vips_blob *blob = vips.blob_new(NULL, reader->bytes.data, reader->bytes.size);

    vips_release(reader->image);
    reader->image = NULL;

    int status =
        vips.call(reader->file.loader, blob, &reader->image, "access", VIPS_ACCESS_SEQUENTIAL,
                  "fail_on", VIPS_FAIL_ON_ERROR, option, value, NULL);
    vips.area_unref(blob);
    return status == 0 ? 0 : fail_damaged(reader);
}

/* Makes `image` hold the next image. */
static int load_next(struct reader *reader)
{
    if (reader->file.is_animation)
        return reader->index == 0 ? load(reader, "n", -1) : 0;
    if (reader->index == 0 && load(reader, NULL, 0) < 0)
        return -1;
    /* Without a number the loader takes the primary page, which need not be the first. */
    return integer_field(reader->image, "n-pages", 1) > 1 ? load(reader, "page", reader->index) : 0;
}

static int prepare(const struct reader *reader, int width, int height, struct bitmap *bitmap)
{
    int bands = vips.image_get_bands(reader->image);
    int format = vips.image_get_format(reader->image);
    enum dtype dtype = format == VIPS_FORMAT_UCHAR    ? DTYPE_U8
                       : format == VIPS_FORMAT_USHORT ? DTYPE_U16
                       : format == VIPS_FORMAT_FLOAT  ? DTYPE_F32
                                                      : DTYPE_NONE;

    if (bands > 4 || dtype == DTYPE_NONE)
        return fail("found a %s that is neither grey nor RGB", reader->file.title);
    return bitmap_prepare(bitmap, reader->input, (uint64_t)width, (uint64_t)height, (unsigned)bands,
                          dtype, UINT64_MAX);
}

/* The decoder runs on this thread. The bitmap gets its memory only once the first rows have shown
 * that the header is true. */
static int fetch_rows(const struct reader *reader, struct vips_region *region, int top, int height,
                      struct bitmap *bitmap)
{
    int width = vips.image_get_width(reader->image);
    size_t filled = 0;

    for (int y = 0; y < height; y += STRIP_ROWS) {
        int rows = height - y < STRIP_ROWS ? height - y : STRIP_ROWS;
        size_t size;
        unsigned char *strip = vips.region_fetch(region, 0, top + y, width, rows, &size);

        if (!strip)
            return fail_damaged(reader);

        int status = y == 0 ? prepare(reader, width, height, bitmap) : 0;
        if (status == 0)
            memcpy(bitmap->pixels.data + filled, strip, size);
        vips.g_free(strip);
        if (status < 0)
            return -1;
        filled += size;
    }
    return 0;
}

static int decode(const struct reader *reader, struct bitmap *bitmap)
{
    const struct vips_file *file = &reader->file;
    int width = vips.image_get_width(reader->image);
    int height = vips.image_get_page_height(reader->image);

    if (file->most_pixels > 0 && (uint64_t)width * (uint64_t)height > file->most_pixels)
        return fail("found a %s of %dx%d pixels in only %zu bytes: it is cut off or damaged",
                    file->title, width, height, file->size);

    struct vips_region *region = vips.region_new(reader->image);
    int top = file->is_animation ? reader->index * height : 0;
    int status = region ? fetch_rows(reader, region, top, height, bitmap) : fail_damaged(reader);
    vips_release(region);
    return status;
}

/* The HEIF loader shifts samples of 10 or 12 bits to the top of their 16, which leaves white short
 * of 65535. */
static void fill_low_bits(const struct reader *reader, struct bitmap *bitmap)
{
    int depth = integer_field(reader->image, "heif-bitdepth", 16);
    uint16_t *samples = (uint16_t *)bitmap->pixels.data;

    if (bitmap->image.dtype != DTYPE_U16 || depth <= 8 || depth >= 16)
        return;
    for (size_t i = 0; i < bitmap->pixels.size / sizeof *samples; i++)
        samples[i] |= (uint16_t)(samples[i] >> depth);
}

static int set_tags(const struct reader *reader, struct bitmap *bitmap)
{
    const struct vips_file *file = &reader->file;
    size_t size;
    const unsigned char *profile = blob_field(reader->image, VIPS_META_ICC, &size);

    if (!file->has_made_profile && decoded_set_profile(bitmap, profile, size) < 0)
        return -1;
    if (!tags_has(&bitmap->tags, "icc") && cicp_to_tags(file->cicp, &bitmap->tags) < 0)
        return -1;
    return decoded_set_density(bitmap, file->aspect.denominator, file->aspect.numerator, 1);
}

static uint32_t orientation_of(const struct reader *reader)
{
    size_t size;
    const unsigned char *exif = blob_field(reader->image, "exif-data", &size);

    if (!reader->file.obeys_exif)
        return 1;
    if (size > sizeof EXIF_PREFIX && memcmp(exif, EXIF_PREFIX, sizeof EXIF_PREFIX) == 0)
        return exif_number(exif + sizeof EXIF_PREFIX, size - sizeof EXIF_PREFIX, EXIF_ORIENTATION);
    return exif_number(exif, size, EXIF_ORIENTATION);
}

/* Does what the loader has left undone. */
static int finish_image(const struct reader *reader, struct bitmap *bitmap)
{
    const struct vips_file *file = &reader->file;
    const struct image_support srgb = {.alpha = true, .u16 = file->srgb_dtype == DTYPE_U16};

    fill_low_bits(reader, bitmap);
    if (file->has_spare_alpha)
        decoded_drop_alpha_if(bitmap, UINT8_MAX);
    if (file->is_premultiplied && bitmap->image.pixfmt->has_alpha)
        decoded_unpremultiply(bitmap);
    if (bitmap_set_upright(bitmap, orientation_of(reader)) < 0 || set_tags(reader, bitmap) < 0)
        return -1;
    if (file->srgb_dtype == DTYPE_NONE || bitmap->image.dtype == DTYPE_F32)
        return 0;
    return bitmap_convert(bitmap, &srgb, &(const struct background){0}, NULL);
}

static int64_t duration_of(const struct reader *reader)
{
    int *delays;
    int count = 0;

    if (!vips.image_get_typeof(reader->image, "delay") ||
        vips.image_get_array_int(reader->image, "delay", &delays, &count) != 0 ||
        reader->index >= count || delays[reader->index] <= IGNORED_DELAY)
        return (int64_t)USUAL_DELAY * MILLISECOND;
    return (int64_t)delays[reader->index] * MILLISECOND;
}

/* A file that still decodes without its last byte ends before that. */
static int require_no_more(struct reader *reader)
{
    struct vips_region *region = NULL;
    unsigned char *pixel = NULL;
    size_t size;

    reader->bytes.size--;
    if (load(reader, NULL, 0) == 0)
        region = vips.region_new(reader->image);
    if (region)
        pixel = vips.region_fetch(region, 0, 0, 1, 1, &size);

    bool has_more = pixel != NULL;
    vips.g_free(pixel);
    vips_release(region);
    return has_more ? fail("found more data behind a %s image, whose end cannot be found: name "
                           "each file as an operand",
                           reader->file.title)
                    : 0;
}

static int read_next(struct pages *pages, struct bitmap *bitmap)
{
    struct reader *reader = (struct reader *)pages;

    vips_work_begin(reader->threads);
    int status = load_next(reader) < 0 ? -1 : decode(reader, bitmap);
    vips_work_end();
    if (status < 0)
        return -1;

    int count = integer_field(reader->image, "n-pages", 1);
    pages->duration = reader->file.is_animation && count > 1 ? duration_of(reader) : 0;
    pages->has_more = ++reader->index < count;
    if (finish_image(reader, bitmap) < 0)
        return -1;
    return reader->file.may_hide_more && count == 1 ? require_no_more(reader) : 0;
}

static int count_pages(struct pages *pages, uint64_t *count)
{
    struct reader *reader = (struct reader *)pages;

    vips_work_begin(reader->threads);
    int status = load(reader, NULL, 0);
    vips_work_end();
    if (status < 0)
        return -1;
    *count = (uint64_t)integer_field(reader->image, "n-pages", 1);
    return reader->file.may_hide_more && *count == 1 ? require_no_more(reader) : 0;
}

static void free_reader(struct pages *pages)
{
    struct reader *reader = (struct reader *)pages;

    vips_release(reader->image);
    buffer_free(&reader->bytes);
    free(reader);
}

struct pages *vips_open_pages(struct input *input, const struct read_options *options,
                              const struct vips_file *file)
{
    static const struct pages_ops ops = {read_next, count_pages, free_reader};
    struct reader *reader =
        vips_require(file->loader, file->title) == 0 ? allocate(1, sizeof *reader) : NULL;

    if (!reader)
        return NULL;
    *reader = (struct reader){{&ops}, *file, input, options->threads};
    if (input_append(input, file->size, &reader->bytes) < 0) {
        free_reader(&reader->pages);
        return NULL;
    }
    if (file->bit_to_set > 0 && file->bit_to_set / 8 < file->size)
        reader->bytes.data[file->bit_to_set / 8] |= (uint8_t)(1U << file->bit_to_set % 8);
    return &reader->pages;
}

int vips_peek_file(struct input *input, uint64_t size, const unsigned char **bytes)
{
    size_t held;

    if (input_expect(input, size) < 0 || input_peek(input, size, bytes, &held) < 0)
        return -1;
    if (held < size)
        return fail("cut off after %" PRIu64 " bytes, expected more", input->position + held);
    return 0;
}
