/* From the samples of a page to grey or RGB. Colours come first in a pixel, then extra samples. */
#include "format/tiff/tiff_page.h"

#include <math.h>
#include <string.h>

#include "format/color/color_space.h"
#include "format/image/convert.h"
#include "format/image/decoded.h"
#include "kernels/image/orient.h"

enum {
    INKS_CMYK = 1
};

static size_t pixel_count(const struct bitmap *bitmap)
{
    return bitmap->image.width * bitmap->image.height;
}

static bool is_u8_or_u16(const struct bitmap *bitmap)
{
    return bitmap->image.dtype == DTYPE_U8 || bitmap->image.dtype == DTYPE_U16;
}

static unsigned sample_at(const struct bitmap *bitmap, size_t index)
{
    return bitmap->image.dtype == DTYPE_U8 ? bitmap->pixels.data[index]
                                           : ((const uint16_t *)bitmap->pixels.data)[index];
}

/* Gives the bitmap other pixels, of 1 to 4 channels, and leaves the old ones in `scratch`. */
static int replace_pixels(struct bitmap *bitmap, unsigned channels, enum dtype dtype)
{
    struct buffer old = bitmap->pixels;
    size_t size = pixel_count(bitmap) * channels * dtype_size(dtype);

    if (buffer_prepare(&bitmap->scratch, size + ORIENT_SLACK, 1) < 0)
        return -1;
    bitmap->image.pixfmt = pixfmt_packed(channels);
    bitmap->image.dtype = dtype;
    bitmap->pixels = bitmap->scratch;
    bitmap->pixels.size = size;
    bitmap->scratch = old;
    return 0;
}

/* Copies `size` bytes of each of `count` pixels between arrays with other sizes of pixel. */
static void copy_channels(unsigned char *to, size_t to_step, const unsigned char *from,
                          size_t from_step, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

static void invert_first_channel(struct bitmap *bitmap)
{
    size_t sample_size = dtype_size(bitmap->image.dtype);
    size_t pixel_size = bitmap_pixel_size(bitmap);

    for (size_t at = 0; at < bitmap->pixels.size; at += pixel_size) {
        for (size_t i = 0; i < sample_size; i++)
            bitmap->pixels.data[at + i] ^= UINT8_MAX;
    }
}

static int apply_palette(const struct tiff_page *page, struct bitmap *bitmap)
{
    const uint16_t *map[3];
    struct bitmap indices = *bitmap; /* shares the pixels */
    unsigned samples = page->samples.channels;
    unsigned maximum = (1U << page->bits) - 1;
    unsigned shift = 0;

    if (!libtiff.GetField(page->file->tiff, TIFF_COLOR_MAP, &map[0], &map[1], &map[2]))
        return fail("found a damaged TIFF: it lacks its palette");
    /* Some writers fill the map with values of 8 bits. */
    for (unsigned i = 0; i <= maximum; i++) {
        if ((map[0][i] | map[1][i] | map[2][i]) > UINT8_MAX)
            shift = 8;
    }
    if (replace_pixels(bitmap, samples + 2, DTYPE_U8) < 0)
        return -1;

    unsigned char *to = bitmap->pixels.data;
    for (size_t i = 0; i < pixel_count(bitmap); i++) {
        for (size_t channel = 0; channel < 3; channel++)
            *to++ = (uint8_t)(map[channel][sample_at(&indices, i * samples)] >> shift);
        if (samples > 1)
            *to++ = (uint8_t)(sample_at(&indices, i * samples + 1) * UINT8_MAX / maximum);
    }
    return 0;
}

static double lab_to_linear(double value)
{
    const double knee = 6.0 / 29;

    return value > knee ? value * value * value : 3 * knee * knee * (value - 4.0 / 29);
}

/* From CIELAB under D50 to sRGB in 0..1. The matrix includes the Bradford adaptation to D65. */
static void lab_to_srgb(double lightness, double a, double b, double rgb[3])
{
    static const double from_xyz[3][3] = {
        {3.1338561, -1.6168667, -0.4906146},
        {-0.9787684, 1.9161415, 0.0334540},
        {0.0719453, -0.2289914, 1.4052427},
    };
    double root = (lightness + 16) / 116;
    double x = 0.96422 * lab_to_linear(root + a / 500);
    double y = lab_to_linear(root);
    double z = 0.82521 * lab_to_linear(root - b / 200);

    for (size_t i = 0; i < 3; i++) {
        double linear =
            fmin(fmax(from_xyz[i][0] * x + from_xyz[i][1] * y + from_xyz[i][2] * z, 0), 1);

        rgb[i] = transfer_encode(TRANSFER_SRGB, linear);
    }
}

/* In integers, a and b are signed, and with 16 bits they count 256ths. */
static void convert_lab_pixel(struct bitmap *bitmap, size_t at)
{
    bool is_wide = bitmap->image.dtype == DTYPE_U16;
    double maximum = is_wide ? UINT16_MAX : UINT8_MAX;
    unsigned widening = is_wide ? 0 : 8;
    float *reals = (float *)bitmap->pixels.data;
    double rgb[3];

    if (bitmap->image.dtype == DTYPE_F32)
        lab_to_srgb(reals[at], reals[at + 1], reals[at + 2], rgb);
    else
        lab_to_srgb(100 * sample_at(bitmap, at) / maximum,
                    (int16_t)(sample_at(bitmap, at + 1) << widening) / 256.0,
                    (int16_t)(sample_at(bitmap, at + 2) << widening) / 256.0, rgb);
    for (size_t i = 0; i < 3; i++) {
        if (bitmap->image.dtype == DTYPE_F32)
            reals[at + i] = (float)rgb[i];
        else if (is_wide)
            ((uint16_t *)bitmap->pixels.data)[at + i] = (uint16_t)lround(rgb[i] * maximum);
        else
            bitmap->pixels.data[at + i] = (uint8_t)lround(rgb[i] * maximum);
    }
}

static void convert_lab(struct bitmap *bitmap)
{
    /* libvips calls the same bits signed. */
    if (bitmap->image.dtype == DTYPE_I16)
        bitmap->image.dtype = DTYPE_U16;
    for (size_t i = 0; i < pixel_count(bitmap); i++)
        convert_lab_pixel(bitmap, i * bitmap->image.pixfmt->channels);
}

/* The alpha is set aside in `alpha` while the inks are converted. */
static int convert_inks_with_alpha(struct bitmap *bitmap, struct buffer *alpha)
{
    size_t count = pixel_count(bitmap);
    size_t size = dtype_size(bitmap->image.dtype);

    if (buffer_prepare(alpha, count, size) < 0 ||
        replace_pixels(bitmap, 4, bitmap->image.dtype) < 0)
        return -1;
    copy_channels(alpha->data, size, bitmap->scratch.data + 4 * size, 5 * size, size, count);
    copy_channels(bitmap->pixels.data, 4 * size, bitmap->scratch.data, 5 * size, 4 * size, count);
    if (bitmap_convert_cmyk(bitmap, false) < 0 ||
        replace_pixels(bitmap, 4, bitmap->image.dtype) < 0)
        return -1;
    copy_channels(bitmap->pixels.data, 4 * size, bitmap->scratch.data, 3 * size, 3 * size, count);
    copy_channels(bitmap->pixels.data + 3 * size, 4 * size, alpha->data, size, size, count);
    return 0;
}

static int convert_inks(struct bitmap *bitmap, const void *profile, size_t profile_size)
{
    struct buffer alpha = {0};

    if (profile_size > 0 && tags_set(&bitmap->tags, "icc", TAG_BYTES, profile, profile_size) < 0)
        return -1;
    if (bitmap->image.pixfmt->channels == 4)
        return bitmap_convert_cmyk(bitmap, false);

    int status = convert_inks_with_alpha(bitmap, &alpha);
    buffer_free(&alpha);
    return status;
}

/* The samples of a pixel that are its colour, or 0 if they are no colour that is known here. */
static unsigned color_samples(const struct tiff_page *page, const struct bitmap *bitmap)
{
    enum dtype dtype = bitmap->image.dtype;

    switch (page->photometric) {
    case TIFF_WHITE_IS_ZERO:
    case TIFF_BLACK_IS_ZERO:
        return 1;
    case TIFF_RGB:
        return 3;
    case TIFF_PALETTE:
        return is_u8_or_u16(bitmap) ? 1 : 0;
    case TIFF_LAB:
        return is_u8_or_u16(bitmap) || dtype == DTYPE_I16 || dtype == DTYPE_F32 ? 3 : 0;
    case TIFF_INKS:
        return is_u8_or_u16(bitmap) && tiff_short(page->file, TIFF_INK_SET, INKS_CMYK) == INKS_CMYK
                   ? 4
                   : 0;
    default:
        return 0;
    }
}

static enum tiff_extra_sample first_extra_sample(const struct tiff_page *page)
{
    uint16_t count = 0;
    const uint16_t *kinds;

    return libtiff.GetField(page->file->tiff, TIFF_EXTRA_SAMPLES, &count, &kinds) && count > 0
               ? kinds[0]
               : TIFF_UNSPECIFIED;
}

static int undo_association(struct bitmap *bitmap)
{
    if (!is_u8_or_u16(bitmap) && bitmap->image.dtype != DTYPE_F32)
        return fail("found a TIFF of %s with associated alpha, expected u8, u16 or f32",
                    dtype_name(bitmap->image.dtype));
    decoded_unpremultiply(bitmap);
    return 0;
}

int tiff_interpret_samples(const struct tiff_page *page, struct bitmap *bitmap)
{
    unsigned samples = page->samples.channels;
    unsigned colors = color_samples(page, bitmap);
    enum tiff_extra_sample extra = samples == colors + 1 ? first_extra_sample(page) : 0;
    bool holds_values = page->photometric <= TIFF_RGB; /* which mean something as they are */
    const void *profile = NULL;
    uint32_t profile_size = 0;

    if (!holds_values && (colors == 0 || samples < colors || samples > colors + 1))
        return fail("found a TIFF of %u samples of %s in photometric interpretation %u, which is "
                    "not read",
                    samples, dtype_name(bitmap->image.dtype), page->photometric);
    libtiff.GetField(page->file->tiff, TIFF_ICC_PROFILE, &profile_size, &profile);
    if (extra == TIFF_ASSOCIATED_ALPHA && (holds_values || page->photometric == TIFF_INKS) &&
        undo_association(bitmap) < 0)
        return -1;
    if (page->photometric == TIFF_WHITE_IS_ZERO && !dtype_is_signed(bitmap->image.dtype))
        invert_first_channel(bitmap);
    if (holds_values && samples != colors + (extra != TIFF_UNSPECIFIED))
        return colors == 3 && samples == 4 ? decoded_set_profile(bitmap, profile, profile_size) : 0;
    if (samples <= 4)
        bitmap->image.pixfmt = pixfmt_packed(samples);
    if (page->photometric == TIFF_INKS)
        return convert_inks(bitmap, profile, profile_size);
    if (page->photometric == TIFF_LAB) {
        convert_lab(bitmap);
        return 0;
    }
    if (page->photometric == TIFF_PALETTE && apply_palette(page, bitmap) < 0)
        return -1;
    return decoded_set_profile(bitmap, profile, profile_size);
}
