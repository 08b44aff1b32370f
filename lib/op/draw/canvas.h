/* Anti-aliased lines and rings, painted into an image in its own pixel format. */
#ifndef OP_CANVAS_H
#define OP_CANVAS_H

#include "format/image/bitmap.h"

/* A place on a canvas. The centre of the top left pixel is (0,0), and the unit on both axes is a
 * pixel's height. */
struct place {
    double x;
    double y;
};

struct canvas {
    struct image image;
    unsigned char *pixels;
    double aspect; /* a pixel's width */
    double white;  /* the level of a white surface, where 1 is the highest that can be stored */
};

/* A colour, as the samples of each plane of one canvas. */
struct ink {
    float samples[IMAGE_MAX_PLANES][4];
};

/* Covers what lies within `width` / 2 of a line, or of the outline at `radius` around it. */
struct stroke {
    struct place from;
    struct place to;
    double width;
    double radius;

    /* A disc that is left as it is. */
    struct place hole;
    double hole_radius;
};

/* Whether an image can be painted in colour as it is. */
bool canvas_takes(const struct image *image);

/* Borrows the pixels of such an image. */
struct canvas canvas_of(struct bitmap *bitmap);

/* `rgb` is 0xRRGGBB. */
struct ink canvas_ink(const struct canvas *canvas, uint32_t rgb);

/* The stroke must be finite, but may lie anywhere. */
void canvas_paint(const struct canvas *canvas, const struct stroke *stroke, const struct ink *ink);

#endif
