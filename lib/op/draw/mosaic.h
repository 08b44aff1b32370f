/* Images side by side in one, of RGB in sRGB with square pixels. */
#ifndef OP_MOSAIC_H
#define OP_MOSAIC_H

#include "base/pool.h"
#include "format/image/bitmap.h"

/* All zero has no cells. */
struct mosaic {
    struct bitmap bitmap;
    size_t cells;
    size_t columns;
    size_t cell_width;
    size_t cell_height;
};

/* Makes at least `count` black cells, for images that are shown at up to `width` by `height`. */
MUST_CHECK int mosaic_lay_out(struct mosaic *mosaic, size_t count, double width, double height);

/* Converts and scales an image to fit a cell, and updates its tags. */
MUST_CHECK int mosaic_fit(const struct mosaic *mosaic, struct bitmap *bitmap,
                          const struct background *background, struct pool *pool);

/* Puts such an image in the middle of a cell, on black. NULL leaves only the black. */
void mosaic_paste(struct mosaic *mosaic, size_t cell, const struct bitmap *bitmap);

#endif
