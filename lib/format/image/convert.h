/* Converts an image to what an output can hold, so that a viewer shows the same. See
 * tensorutils-color(7). Any thread may call these. */
#ifndef FORMAT_CONVERT_H
#define FORMAT_CONVERT_H

#include "base/pool.h"
#include "format/image/bitmap.h"

/* What an output can hold. All zero is grey or RGB of u8, in sRGB, with square pixels. */
struct image_support {
    bool alpha;
    bool u16;
    bool f32;
    bool only_rgb; /* no grey */
    bool icc;
    bool primaries; /* any `primaries` and `transfer` but those of HDR */
    bool hdr;       /* PQ and HLG with their tags, unless the samples are reduced to 8 bits */
    bool aspect;

    /* If this has a pixfmt, the result has it and this dtype, whatever the first four say. For YUV
     * it also has the matrix, range and siting that are set here. The rest is ignored. */
    struct image layout;
};

/* Takes any image of u8, u16 or floats, packed or YUV. Without a `layout` the result is grey or
 * RGB, with or without alpha, in full range. `image` then describes it, and of the tags icc,
 * primaries, transfer, mastering-display, content-light and aspect, those remain that are still
 * true and can be held. An image that needs nothing is not copied. `pool` may be NULL. */
MUST_CHECK int bitmap_convert(struct bitmap *bitmap, const struct image_support *support,
                              const struct background *background, struct pool *pool);

/* Scales a packed image of u8, u16 or f32, and leaves its tags alone. */
MUST_CHECK int bitmap_resize(struct bitmap *bitmap, size_t width, size_t height, struct pool *pool);

/* For a decoder: makes sRGB of four channels of u8 or u16 that are CMYK. It goes by the tag `icc`,
 * which it removes, or else by 1 - C times 1 - K and so on. If `inverted`, 0 is full ink. */
MUST_CHECK int bitmap_convert_cmyk(struct bitmap *bitmap, bool inverted);

/* Converts to what the codec holds, and encodes. Pass the `threads` that it may start. */
MUST_CHECK int bitmap_encode(struct bitmap *bitmap, const struct codec *codec,
                             const struct write_options *options, unsigned threads,
                             struct output *output);

#endif
