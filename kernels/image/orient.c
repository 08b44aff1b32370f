#include "kernels/image/orient.h"

#include <string.h>

/* When columns become rows, this many rows of the source stay in the level 1 cache. */
enum {
    BAND = 64
};

/* Inlined for each size, so that the copy is one move. */
static inline __attribute__((always_inline)) void orient(unsigned char *restrict to, size_t width,
                                                         size_t height, size_t size,
                                                         const unsigned char *restrict corner,
                                                         ptrdiff_t step_x, ptrdiff_t step_y)
{
    size_t band = step_x == 1 || step_x == -1 ? width : BAND;
    size_t spare = size == 3 || size == 6 ? size / 3 : 0; /* which the next pixel overwrites */

    step_x *= (ptrdiff_t)size;
    step_y *= (ptrdiff_t)size;
    for (size_t left = 0; left < width; left += band) {
        size_t right = left + band < width ? left + band : width;

        for (size_t y = 0; y < height; y++) {
            const unsigned char *from = corner + (ptrdiff_t)y * step_y;
            unsigned char *row = to + y * width * size;

            for (size_t x = left; x < right - 1; x++)
                memcpy(row + x * size, from + (ptrdiff_t)x * step_x, size + spare);
            memcpy(row + (right - 1) * size, from + (ptrdiff_t)(right - 1) * step_x, size);
        }
    }
}

void orient_pixels(unsigned char *to, size_t width, size_t height, size_t pixel_size,
                   const unsigned char *corner, ptrdiff_t step_x, ptrdiff_t step_y)
{
    if (pixel_size == 1)
        orient(to, width, height, 1, corner, step_x, step_y);
    else if (pixel_size == 2)
        orient(to, width, height, 2, corner, step_x, step_y);
    else if (pixel_size == 3)
        orient(to, width, height, 3, corner, step_x, step_y);
    else if (pixel_size == 4)
        orient(to, width, height, 4, corner, step_x, step_y);
    else if (pixel_size == 6)
        orient(to, width, height, 6, corner, step_x, step_y);
    else if (pixel_size == 8)
        orient(to, width, height, 8, corner, step_x, step_y);
    else
        orient(to, width, height, pixel_size, corner, step_x, step_y);
}
