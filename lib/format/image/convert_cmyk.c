#include "format/color/srgb_transform.h"
#include "format/image/convert.h"

/* What a channel leaves of the light, up to `largest`. */
static uint32_t light_at(const void *inks, const struct icc_pixels *pixels, size_t index,
                         uint32_t largest)
{
    uint32_t value = pixels->dtype == DTYPE_U8 ? ((const uint8_t *)inks)[index]
                                               : ((const uint16_t *)inks)[index];

    return pixels->is_inverted ? value : largest - value;
}

static void multiply_inks(void *rgb, const void *inks, const struct icc_pixels *pixels,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < 3; c++) {
            uint32_t largest = pixels->dtype == DTYPE_U8 ? UINT8_MAX : UINT16_MAX;
            uint32_t product = light_at(inks, pixels, 4 * i + c, largest) *
                                   light_at(inks, pixels, 4 * i + 3, largest) +
                               largest / 2;

            if (pixels->dtype == DTYPE_U8)
                ((uint8_t *)rgb)[3 * i + c] = (uint8_t)(product / UINT8_MAX);
            else
                ((uint16_t *)rgb)[3 * i + c] = (uint16_t)(product / UINT16_MAX);
        }
    }
}

int bitmap_convert_cmyk(struct bitmap *bitmap, bool inverted)
{
    struct image *image = &bitmap->image;
    const struct icc_pixels pixels = {image->dtype, .channels = 4, .colors = 4,
                                      .is_inverted = inverted};
    struct color_space space = {.primaries = &srgb_primaries};
    struct srgb_transform *transform;
    struct tag icc;

    if (tags_find(&bitmap->tags, "icc", &icc) && icc_suits(icc.value, icc.size, 4)) {
        space.icc = icc.value;
        space.icc_size = icc.size;
    }
    if (srgb_transform_open(&transform, &space, &pixels) < 0)
        return -1;

    size_t row_size = image_row_size(image, 0);
    image->pixfmt = pixfmt_packed(3);
    /* In place: each pixel is written at or before where it was read. */
    for (size_t y = 0; y < image->height; y++) {
        void *rgb = bitmap->pixels.data + y * image_row_size(image, 0);
        const void *inks = bitmap->pixels.data + y * row_size;

        if (transform)
            srgb_transform_run(transform, ISA_PORTABLE, rgb, inks, image->width);
        else
            multiply_inks(rgb, inks, &pixels, image->width);
    }
    bitmap->pixels.size = image_size(image);
    tags_remove(&bitmap->tags, "icc");
    srgb_transform_close(transform);
    return 0;
}
