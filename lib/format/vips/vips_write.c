#include "format/vips/vips_write.h"

/* libvips takes no image with more rows. */
#define MOST_ROWS 10000000

struct vips_pixels vips_pixels_of(const struct bitmap *bitmap)
{
    struct tag profile;

    if (!tags_find(&bitmap->tags, "icc", &profile))
        profile = (struct tag){0};
    return (struct vips_pixels){bitmap->image, bitmap->pixels.data, profile.value, profile.size, 1};
}

static int interpretation_of(const struct image *image)
{
    if (image->pixfmt->channels < 3)
        return image->dtype == DTYPE_U16 ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
    return image->dtype == DTYPE_U16 ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_SRGB;
}

/* Refers to the pixels. Returns NULL if libvips fails. */
static struct vips_image *new_image(const struct vips_pixels *pixels)
{
    const struct image *frame = &pixels->image;
    struct vips_image *image = NULL;
    struct vips_image *bare = vips.image_new_from_memory(
        pixels->data, image_size(frame) * (size_t)pixels->frames, (int)frame->width,
        (int)frame->height * pixels->frames, (int)frame->pixfmt->channels,
        frame->dtype == DTYPE_U16 ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR);

    if (bare && vips.call("copy", bare, &image, "interpretation", interpretation_of(frame), NULL))
        image = NULL;
    vips_release(bare);
    if (image && pixels->profile_size > 0)
        vips.image_set_blob_copy(image, VIPS_META_ICC, pixels->profile, pixels->profile_size);
    if (image && pixels->delays) {
        vips.image_set_int(image, "page-height", (int)frame->height);
        vips.image_set_array_int(image, "delay", pixels->delays, pixels->frames);
    }
    return image;
}

static int take_blob(struct vips_blob *blob, struct buffer *file)
{
    size_t size;
    const void *data = vips.blob_get(blob, &size);

    file->size = 0;

    int status = buffer_append(file, data, size);
    vips.area_unref(blob);
    return status;
}

int vips_encode(const struct vips_saver *saver, const struct vips_pixels *pixels,
                const struct write_options *options, struct buffer *file)
{
    const struct image *frame = &pixels->image;
    struct vips_blob *blob = NULL;

    if (size_max(frame->width, frame->height) > saver->largest_side)
        return fail("found an image of %zux%zu, but in %s a side is at most %zu", frame->width,
                    frame->height, saver->title, saver->largest_side);
    if (frame->height * (size_t)pixels->frames >= MOST_ROWS)
        return fail("found frames of %d rows or more in all, which is too many for %s", MOST_ROWS,
                    saver->title);
    if (vips_require(saver->operation, saver->title) < 0)
        return -1;

    vips_work_begin(options->threads);
    struct vips_image *image = new_image(pixels);
    bool is_saved = image && saver->call(saver->operation, image, &blob, pixels, options) == 0;
    vips_release(image);
    vips_work_end();
    return is_saved ? take_blob(blob, file) : vips_fail("cannot write", saver->title);
}

int vips_write_bitmap(const struct vips_saver *saver, struct bitmap *bitmap,
                      const struct write_options *options, struct output *output)
{
    struct vips_pixels pixels = vips_pixels_of(bitmap);

    if (vips_encode(saver, &pixels, options, &bitmap->scratch) < 0)
        return -1;
    return output_write(output, bitmap->scratch.data, bitmap->scratch.size);
}
