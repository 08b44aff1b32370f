/* Fast compression for PNG: the Paeth filter, and the part of deflate that suits what it leaves.
 *
 * What is left is small numbers and runs of zeros, in which a search for repeats finds little. So
 * this only counts and codes bytes, several times as fast as zlib's fastest setting. */
#ifndef KERNELS_PICTURE_SQUEEZE_H
#define KERNELS_PICTURE_SQUEEZE_H

#include <stdbool.h>
#include <stddef.h>

/* Each byte of `row` less its prediction from `above` and from the pixel to its left. `size` is a
 * multiple of `pixel_size`, and not 0. */
void squeeze_paeth(unsigned char *to, const unsigned char *row, const unsigned char *above,
                   size_t size, size_t pixel_size);

/* The room that `to` needs. */
size_t squeeze_bound(size_t size);

/* Writes `size` bytes, fewer than 2^31, as deflate blocks (RFC 1951) that refer to nothing before
 * them and end on a whole byte. Returns their size. */
size_t squeeze_deflate(unsigned char *to, const unsigned char *from, size_t size, bool is_last);

#endif
