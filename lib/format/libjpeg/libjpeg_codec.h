/* JPEG by libjpeg: the two functions of its struct codec. */
#ifndef FORMAT_LIBJPEG_CODEC_H
#define FORMAT_LIBJPEG_CODEC_H

#include "format/image/bitmap.h"

MUST_CHECK int libjpeg_decode(struct input *input, const struct read_options *options,
                              struct bitmap *bitmap);
MUST_CHECK int libjpeg_encode(struct bitmap *bitmap, const struct write_options *options,
                              struct output *output);

#endif
