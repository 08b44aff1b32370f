/* Compressed video as a source of frames, with its sound in their tags. */
#ifndef FORMAT_FFMPEG_READ_H
#define FORMAT_FFMPEG_READ_H

#include "format/format.h"

/* The `reader` of format_video, unless decoding is deferred. */
MUST_CHECK struct source *ffmpeg_reader(struct input *input, const struct read_options *options);

#endif
