#include "format/image/decoded.h"

#include <math.h>
#include <string.h>

#include "format/color/icc.h"

enum {
    FIRST_TRANSPOSING_ORIENTATION = 5,
    LARGEST_ASPECT_TERM = 1000
};

/* Densities that were rounded on their way between inches and metres differ by less than this. */
#define ASPECT_TOLERANCE 1e-3

/* A ratio beyond this is a placeholder or damage, and not the shape of a pixel. */
#define LARGEST_ASPECT 16.0

int decoded_set_profile(struct bitmap *bitmap, const void *profile, size_t size)
{
    if (size == 0 || !icc_suits(profile, size, bitmap->image.pixfmt->channels < 3 ? 1 : 3))
        return 0;
    return tags_set(&bitmap->tags, "icc", TAG_BYTES, profile, size);
}

int decoded_set_density(struct bitmap *bitmap, double across, double down, uint32_t orientation)
{
    bool transposed = orientation >= FIRST_TRANSPOSING_ORIENTATION && orientation <= 8;
    double aspect = transposed ? across / down : down / across;
    int64_t terms[2] = {0, 0};

    if (!(aspect >= 1 / LARGEST_ASPECT && aspect <= LARGEST_ASPECT) ||
        fabs(aspect - 1) < ASPECT_TOLERANCE)
        return 0;

    /* The closest fraction of small terms, which is in lowest terms because it is found first. */
    double least = INFINITY;
    for (int64_t height = 1; height <= LARGEST_ASPECT_TERM; height++) {
        double width = round(aspect * (double)height);
        double error = fabs(width / (double)height - aspect);

        if (error < least) {
            least = error;
            terms[0] = (int64_t)width;
            terms[1] = height;
        }
    }
    return tags_set(&bitmap->tags, "aspect", TAG_INTEGERS, terms, sizeof terms);
}

void decoded_drop_alpha_if(struct bitmap *bitmap, uint8_t value)
{
    unsigned char *pixels = bitmap->pixels.data;
    size_t count = bitmap->image.width * bitmap->image.height;

    if (bitmap->image.pixfmt->channels != 4)
        return;
    for (size_t i = 0; i < count; i++) {
        if (pixels[4 * i + 3] != value)
            return;
    }
    decoded_drop_alpha(bitmap);
}

void decoded_drop_alpha(struct bitmap *bitmap)
{
    unsigned char *pixels = bitmap->pixels.data;
    size_t count = bitmap->image.width * bitmap->image.height;

    for (size_t i = 0; i < count; i++)
        memmove(pixels + 3 * i, pixels + 4 * i, 3);
    bitmap->image.pixfmt = pixfmt_packed(3);
    bitmap->pixels.size = 3 * count;
}

static uint64_t divided(uint64_t color, uint64_t alpha, uint64_t maximum)
{
    return alpha ? size_min((color * maximum + alpha / 2) / alpha, maximum) : 0;
}

void decoded_unpremultiply(struct bitmap *bitmap)
{
    const struct image *image = &bitmap->image;
    size_t channels = image->pixfmt->channels;
    uint8_t *bytes = bitmap->pixels.data;
    uint16_t *words = (uint16_t *)bytes;
    float *reals = (float *)bytes;

    for (size_t pixel = 0; pixel < image->width * image->height; pixel++) {
        size_t alpha = (pixel + 1) * channels - 1;

        for (size_t i = pixel * channels; i < alpha; i++) {
            if (image->dtype == DTYPE_U8)
                bytes[i] = (uint8_t)divided(bytes[i], bytes[alpha], UINT8_MAX);
            else if (image->dtype == DTYPE_U16)
                words[i] = (uint16_t)divided(words[i], words[alpha], UINT16_MAX);
            else if (reals[alpha] != 0)
                reals[i] /= reals[alpha];
        }
    }
}
