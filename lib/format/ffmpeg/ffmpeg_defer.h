/* A file of compressed video as tshard reads it: see format/deferral.h. Frames come as deferred
 * records for as long as the packets tell their numbers and times, and from there on decoded. */
#ifndef FORMAT_FFMPEG_DEFER_H
#define FORMAT_FFMPEG_DEFER_H

#include "format/format.h"

/* A `reader`, for a regular file and options that have a deferral. */
MUST_CHECK struct source *ffmpeg_deferring_reader(struct input *input,
                                                  const struct read_options *options);

#endif
