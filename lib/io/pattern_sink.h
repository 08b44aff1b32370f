/* The files of an output pattern, as a sink.
 *
 * With a number in the pattern, each shard gets a file, and so does each record outside shards.
 * With only names, the frames or named tensors of one source share a file, and shards are ignored.
 *
 * A new file gets its name as soon as it is complete. One that replaces another waits until the
 * sink is finished: until then the old one may be an input, of this tool or of one before it. */
#ifndef IO_PATTERN_SINK_H
#define IO_PATTERN_SINK_H

#include "format/format.h"
#include "io/overwrite_check.h"
#include "io/pattern.h"

/* The pattern's text, the format and the options must outlive the sink. */
MUST_CHECK struct sink *pattern_sink_open(struct pattern pattern, const struct format *format,
                                          const struct write_options *options,
                                          struct overwrite_check check);

#endif
