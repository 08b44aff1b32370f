/* Reduces an image to the 256 colours of a GIF frame. */
#ifndef FORMAT_PALETTE_H
#define FORMAT_PALETTE_H

#include <stdint.h>

#include "base/buffer.h"

enum {
    PALETTE_SIZE = 256,
    PALETTE_TRANSPARENT = 255, /* this entry is, unless the image has exactly 256 colours */
};

struct palette_job {
    const uint8_t *rgba; /* a pixel whose alpha is below 128 becomes transparent */
    size_t rgba_stride;
    size_t width;
    size_t height;
    uint8_t *indices;
    size_t index_stride;
    uint32_t *palette; /* PALETTE_SIZE colours as 0xAARRGGBB; unused ones are different greys */
};

/* An image with few enough colours keeps them exactly. Any other gets a palette by median cut, and
 * is dithered. */
MUST_CHECK int palette_reduce(const struct palette_job *job);

#endif
