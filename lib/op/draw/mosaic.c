#include "op/draw/mosaic.h"

#include <math.h>
#include <string.h>

#include "format/image/convert.h"

/* 4K, which is the most that common players decode. The layout is chosen for such a screen. */
#define SCREEN_WIDTH 3840.0
#define SCREEN_HEIGHT 2160.0

enum {
    CHANNELS = 3
};

static double screen_scale(size_t count, size_t columns, double width, double height)
{
    return fmin(SCREEN_WIDTH / ((double)columns * width),
                SCREEN_HEIGHT / ((double)size_div_up(count, columns) * height));
}

/* Even, so that no chroma sample of a video lies in two cells. */
static size_t cell_side(double side)
{
    return size_round_up((size_t)fmax(side, 1), 2);
}

int mosaic_lay_out(struct mosaic *mosaic, size_t count, double width, double height)
{
    size_t columns = 1;

    /* A wider layout must be better, unless it has no empty cell. */
    for (size_t more = 2; more <= count; more++) {
        double gain =
            screen_scale(count, more, width, height) / screen_scale(count, columns, width, height);

        if (gain > 1 || (gain == 1 && count % more == 0))
            columns = more;
    }

    size_t rows = size_div_up(count, columns);
    double scale = fmin(screen_scale(count, columns, width, height), 1);
    struct bitmap *bitmap = &mosaic->bitmap;
    mosaic->cells = rows * columns;
    mosaic->columns = columns;
    mosaic->cell_width = cell_side(width * scale);
    mosaic->cell_height = cell_side(height * scale);
    bitmap->image = (struct image){pixfmt_packed(CHANNELS), DTYPE_U8, columns * mosaic->cell_width,
                                   rows * mosaic->cell_height};
    if (buffer_prepare(&bitmap->pixels, image_size(&bitmap->image), 1) < 0)
        return -1;
    memset(bitmap->pixels.data, 0, bitmap->pixels.size);
    return 0;
}

/* An image that nearly fits as it is stays unscaled, and so stays sharp. */
static size_t fitted_side(double shown, double scale, size_t cell)
{
    bool nearly_fits = scale >= 1 && scale < 1.02;

    return size_clamp((size_t)round(nearly_fits ? shown : shown * scale), 1, cell);
}

int mosaic_fit(const struct mosaic *mosaic, struct bitmap *bitmap,
               const struct background *background, struct pool *pool)
{
    const struct image_support support = {.aspect = true, .layout = mosaic->bitmap.image};
    const struct image in = bitmap->image;
    double shown_width = (double)in.width * bitmap_aspect(bitmap);
    double scale = fmin((double)mosaic->cell_width / shown_width,
                        (double)mosaic->cell_height / (double)in.height);
    size_t width = fitted_side(shown_width, scale, mosaic->cell_width);
    size_t height = fitted_side((double)in.height, scale, mosaic->cell_height);

    if (bitmap_convert(bitmap, &support, background, pool) < 0)
        return -1;
    tags_remove(&bitmap->tags, "aspect");
    if (width == in.width && height == in.height)
        return 0;
    if (bitmap_resize(bitmap, width, height, pool) < 0)
        return -1;
    return image_move_view(&bitmap->tags, in.width, in.height, 0, 0,
                           (double)in.width / (double)width, (double)in.height / (double)height);
}

void mosaic_paste(struct mosaic *mosaic, size_t cell, const struct bitmap *bitmap)
{
    size_t width = bitmap ? bitmap->image.width : 0;
    size_t height = bitmap ? bitmap->image.height : 0;
    size_t left = (mosaic->cell_width - width) / 2;
    size_t top = (mosaic->cell_height - height) / 2;
    size_t stride = image_row_size(&mosaic->bitmap.image, 0);
    unsigned char *out = mosaic->bitmap.pixels.data +
                         cell / mosaic->columns * mosaic->cell_height * stride +
                         cell % mosaic->columns * mosaic->cell_width * CHANNELS;

    for (size_t y = 0; y < mosaic->cell_height; y++, out += stride) {
        memset(out, 0, mosaic->cell_width * CHANNELS);
        if (bitmap && y >= top && y - top < height)
            memcpy(out + left * CHANNELS, bitmap->pixels.data + (y - top) * width * CHANNELS,
                   width * CHANNELS);
    }
}
