#include "format/image/bitmap.h"

#include <inttypes.h>

#include "format/image/exif.h"
#include "kernels/image/orient.h"

int bitmap_prepare(struct bitmap *bitmap, struct input *input, uint64_t width, uint64_t height,
                   unsigned channels, enum dtype dtype, uint64_t most_per_byte)
{
    if (size_min(width, height) < 1 || size_max(width, height) > IMAGE_MAX_SIDE)
        return fail("found a size of %" PRIu64 "x%" PRIu64 ", expected sides of 1 to %d", width,
                    height, IMAGE_MAX_SIDE);
    bitmap->image = (struct image){pixfmt_packed(channels), dtype, width, height};
    bitmap->attachments = (struct attachments){0};
    tags_free(&bitmap->tags);
    bitmap->pixels.size = 0;
    if (input_confirm_size(input, width * height / most_per_byte) < 0 ||
        buffer_reserve(&bitmap->pixels, image_size(&bitmap->image) + ORIENT_SLACK) < 0)
        return -1;
    return buffer_prepare(&bitmap->pixels, image_size(&bitmap->image), 1);
}

int bitmap_to_record(const struct bitmap *bitmap, struct record *record)
{
    if (tags_copy(&record->tags, &bitmap->tags) < 0)
        return -1;
    return image_to_record(&bitmap->image, record);
}

size_t bitmap_pixel_size(const struct bitmap *bitmap)
{
    return bitmap->image.pixfmt->channels * dtype_size(bitmap->image.dtype);
}

double bitmap_aspect(const struct bitmap *bitmap)
{
    int64_t aspect[] = {1, 1};

    tags_integers(&bitmap->tags, "aspect", aspect, COUNT_OF(aspect));
    return aspect[0] > 0 && aspect[1] > 0 ? (double)aspect[0] / (double)aspect[1] : 1;
}

int bitmap_set_upright(struct bitmap *bitmap, uint32_t orientation)
{
    struct exif_transform transform = exif_transform(orientation);
    struct image *image = &bitmap->image;

    if (!transform.from_right && !transform.from_bottom && !transform.transposes)
        return 0;
    /* The two buffers are swapped, so this one too needs the slack that the next image will ask
     * for. */
    if (buffer_prepare(&bitmap->scratch, bitmap->pixels.size + ORIENT_SLACK, 1) < 0)
        return -1;
    bitmap->scratch.size = bitmap->pixels.size;

    struct buffer stored = bitmap->pixels;
    size_t width = image->width;
    size_t pixel_size = bitmap_pixel_size(bitmap);
    size_t corner =
        transform.from_right * (width - 1) + transform.from_bottom * (image->height - 1) * width;
    ptrdiff_t along = transform.from_right ? -1 : 1;
    ptrdiff_t down = transform.from_bottom ? -(ptrdiff_t)width : (ptrdiff_t)width;

    if (transform.transposes) {
        image->width = image->height;
        image->height = width;
    }
    bitmap->pixels = bitmap->scratch;
    bitmap->scratch = stored;
    orient_pixels(bitmap->pixels.data, image->width, image->height, pixel_size,
                  stored.data + corner * pixel_size, transform.transposes ? down : along,
                  transform.transposes ? along : down);

    const int64_t undone[] = {transform.from_right, transform.from_bottom, transform.transposes, 0};
    return tags_set(&bitmap->tags, "orientation", TAG_INTEGERS, undone, sizeof undone);
}

static int describe(struct image *image, const struct record *record, const struct format *format)
{
    if (image_from_record(record, image) < 0)
        return -1;
    if (image->dtype != DTYPE_U8 && image->dtype != DTYPE_U16 && image->dtype != DTYPE_BOOL &&
        !dtype_is_float(image->dtype))
        return fail("found %s, but %s is written from u8, u16 or floats: use tcat --dtype u8, or "
                    "icolor --colormap",
                    record_phrase(record).text, format->name);
    return 0;
}

int bitmap_begin(struct bitmap *bitmap, const struct record *record, const struct format *format)
{
    struct record first_row = *record; /* shares the tags */

    if (record->open) {
        first_row.open = false;
        first_row.shape.dims[0] = 1;
    }
    bitmap->pixels.size = 0;
    if (describe(&bitmap->image, &first_row, format) < 0)
        return -1;
    return buffer_reserve(&bitmap->pixels,
                          size_min(record_size(&first_row), INPUT_UNCONFIRMED_SIZE));
}

int bitmap_from_record(struct bitmap *bitmap, const struct record *record,
                       const struct format *format)
{
    struct image *image = &bitmap->image;

    if (describe(image, record, format) < 0 || tags_copy(&bitmap->tags, &record->tags) < 0)
        return -1;
    if (image->dtype == DTYPE_BOOL) {
        for (size_t i = 0; i < bitmap->pixels.size; i++)
            bitmap->pixels.data[i] = bitmap->pixels.data[i] ? UINT8_MAX : 0;
        image->dtype = DTYPE_U8;
    }
    return 0;
}

void bitmap_free(struct bitmap *bitmap)
{
    buffer_free(&bitmap->pixels);
    buffer_free(&bitmap->scratch);
    tags_free(&bitmap->tags);
}
