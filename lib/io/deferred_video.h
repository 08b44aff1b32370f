/* The deferred records of several videos that belong together, as a source of their frames in turn.
 */
#ifndef IO_DEFERRED_VIDEO_H
#define IO_DEFERRED_VIDEO_H

#include "format/format.h"

/* `in` stands at the first of those records, and is left at the end of the last. Errors name the
 * video. */
MUST_CHECK struct source *deferred_video_open(struct source *in,
                                              const struct read_options *options);

/* The file that a deferred record came from, for messages. */
const char *deferred_source_name(const struct tags *tags);

#endif
