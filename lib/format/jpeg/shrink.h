/* Our own decoder of common JPEGs, which scales them as it goes.
 *
 * libjpeg can scale by dropping terms of each block. But that aliases fine patterns, and misses the
 * clipping of text and saturated edges, at any ratio. So this computes every pixel and applies the
 * real filter. It gains its time in Huffman decoding, in 16-bit vectors and by staying in cache. */
#ifndef FORMAT_JPEG_SHRINK_H
#define FORMAT_JPEG_SHRINK_H

#include "format/image/bitmap.h"
#include "format/image/shrink.h"
#include "format/jpeg/frame.h"

/* The input stands at the data of the first scan. Returns 1 with the upright, scaled image in the
 * bitmap and the input past the end marker. Returns 0 and leaves the input where it was if the
 * request declines, or the data is damaged or unusual. Returns -1 for an error. */
MUST_CHECK int jpeg_shrink(struct input *input, struct jpeg_frame *frame, uint32_t orientation,
                           const struct shrink_request *request, struct bitmap *bitmap);

#endif
