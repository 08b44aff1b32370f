/* Chooses an encoder of video, and says what it can hold in a container. */
#ifndef FORMAT_FFMPEG_ENCODER_TRAITS_H
#define FORMAT_FFMPEG_ENCODER_TRAITS_H

#include "format/ffmpeg/ffmpeg_output.h"

struct encoder_traits {
    const AVCodec *codec;
    const enum AVPixelFormat *formats; /* ended by AV_PIX_FMT_NONE; NULL if it takes any */
    bool is_lossless;                  /* it is given the pixels as they are, where it can be */
    bool has_palette;
    bool needs_even_size; /* where chroma is subsampled */
    bool codes_fields;
    bool holds_field_order;
    bool holds_alpha;  /* if one of its formats has it */
    bool holds_colors; /* primaries and transfer */
    bool holds_matrix;
    bool holds_range;
    bool is_always_601;
};

/* `name` is that of an encoder or a codec, or NULL for the container's usual one. */
MUST_CHECK int encoder_traits_find(const char *name, const struct ffmpeg_output *file,
                                   struct encoder_traits *traits);

#endif
