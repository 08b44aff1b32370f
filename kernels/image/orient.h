/* Rotates and flips a packed image. */
#ifndef KERNELS_IMAGE_ORIENT_H
#define KERNELS_IMAGE_ORIENT_H

#include <stddef.h>

/* This many bytes past the last pixel of the source may be read. */
#define ORIENT_SLACK 2

/* Fills `to`, which is `width` by `height` pixels of `pixel_size` bytes. Its pixel (x,y)
 * is the one at `corner` + x * step_x + y * step_y, counted in pixels. */
void orient_pixels(unsigned char *to, size_t width, size_t height, size_t pixel_size,
                   const unsigned char *corner, ptrdiff_t step_x, ptrdiff_t step_y);

#endif
