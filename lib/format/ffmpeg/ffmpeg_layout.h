/* Chooses the pixel format in which an encoder gets an image, and ours that is closest to it. */
#ifndef FORMAT_FFMPEG_LAYOUT_H
#define FORMAT_FFMPEG_LAYOUT_H

#include "format/ffmpeg/ffmpeg_encoder_traits.h"
#include "format/image/convert.h"

enum AVPixelFormat layout_choose_format(const struct image *image,
                                        const struct encoder_traits *traits);

/* What to convert an image with these tags to. If `format` is YUV with alpha, that is without it.
 */
struct image_support layout_support(const struct image *image, const struct tags *tags,
                                    enum AVPixelFormat format, const struct encoder_traits *traits);

/* The matrix that players assume where none is stated. */
enum color_matrix layout_assumed_matrix(const struct image *image,
                                        const struct encoder_traits *traits);

#endif
