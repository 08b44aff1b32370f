/* Encodes an image through one named saver of libvips. */
#ifndef FORMAT_VIPS_WRITE_H
#define FORMAT_VIPS_WRITE_H

#include "format/image/bitmap.h"
#include "format/vips/vips_api.h"

/* An image, or frames that lie one below another. The samples are u8 or u16. */
struct vips_pixels {
    struct image image; /* of one frame */
    const void *data;
    const void *profile;
    size_t profile_size; /* 0 if there is none */
    int frames;
    const int *delays; /* in milliseconds; NULL for a still */
};

struct vips_saver {
    const char *title; /* of the format, for messages */
    const char *operation;
    size_t largest_side;

    /* Calls the operation with the format's options, and returns what it returns. */
    int (*call)(const char *operation, struct vips_image *image, struct vips_blob **file,
                const struct vips_pixels *pixels, const struct write_options *options);
};

/* Refers to the bitmap's pixels and profile. */
struct vips_pixels vips_pixels_of(const struct bitmap *bitmap);

/* Replaces the contents of `file`. */
MUST_CHECK int vips_encode(const struct vips_saver *saver, const struct vips_pixels *pixels,
                           const struct write_options *options, struct buffer *file);

/* The whole `encode` of a codec. */
MUST_CHECK int vips_write_bitmap(const struct vips_saver *saver, struct bitmap *bitmap,
                                 const struct write_options *options, struct output *output);

#endif
