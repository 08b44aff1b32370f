/* What the containers that FFmpeg writes for us can hold. */
#ifndef FORMAT_MUXER_H
#define FORMAT_MUXER_H

#include "format/format.h"

struct muxer {
    const char *name;          /* libavformat's */
    const char *sound_encoder; /* NULL if it holds no sound */
    const char *sound_codecs;  /* those that players accept in it, between blanks */

    bool is_quicktime; /* it has an index to put first, a choice of time scale, and edit lists */
    bool has_constant_rate;
    bool holds_colors; /* matrix, primaries and transfer, whatever the codec */
    bool holds_range;
    bool holds_field_order;
    bool holds_vpx_alpha;
};

/* The `writer` of their formats. In a build without FFmpeg it fails to open. */
extern const struct writer_ops ffmpeg_writer;

#endif
