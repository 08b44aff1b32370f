/* A GIF of one image is a still. One of several is video, which FFmpeg reads and writes. */
#ifndef FORMAT_GIF_H
#define FORMAT_GIF_H

#include "format/format.h"

extern const struct format format_still_gif;

/* For an input that begins as a GIF. Consumes nothing. */
MUST_CHECK int gif_is_animated(struct input *input, bool *is_animated);

#endif
