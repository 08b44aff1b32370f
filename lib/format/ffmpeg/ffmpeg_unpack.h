/* A deferred record of video as a source of its frames. */
#ifndef FORMAT_FFMPEG_UNPACK_H
#define FORMAT_FFMPEG_UNPACK_H

#include "format/format.h"

/* Reads all of the current record of `in`, and does not refer to `in` again. The frames get the
 * tags that the video's reader would give them. `name` is borrowed, for warnings. */
MUST_CHECK struct source *ffmpeg_unpacker(struct source *in, const char *name,
                                          const struct read_options *options);

/* Fails unless FFmpeg can be loaded, and decodes the video codec of this name. */
MUST_CHECK int ffmpeg_require_decoder(const char *codec);

#endif
