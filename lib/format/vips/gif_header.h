/* The structure of a GIF at the start of an input. Nothing is consumed. */
#ifndef FORMAT_GIF_HEADER_H
#define FORMAT_GIF_HEADER_H

#include "stream/input.h"

struct gif_extent {
    unsigned images;     /* counted up to 2 */
    size_t image_offset; /* of the first */
    uint64_t pixels;     /* of the first */
    size_t size;         /* of the file */
};

MUST_CHECK int gif_is_animated(struct input *input, bool *is_animated);

/* Fails unless the file has one image, and all of its pixels. */
MUST_CHECK int gif_measure_still(struct input *input, struct gif_extent *extent);

/* The bytes of the palette that follows a header or an image's header with these flags. */
size_t gif_palette_size(unsigned flags);

#endif
