/* PNG's Paeth filter. */
#ifndef KERNELS_IMAGE_PAETH_H
#define KERNELS_IMAGE_PAETH_H

#include <stddef.h>

/* Writes each byte of `row` minus its prediction from `above` and from the pixel to its left.
 * `size` is a multiple of `pixel_size`, and not 0. */
void paeth_filter(unsigned char *to, const unsigned char *row, const unsigned char *above,
                  size_t size, size_t pixel_size);

#endif
