/* The files of an output pattern, as a sink.
 *
 * With a number in the pattern there is a file a shard, or outside shards a file a record. With
 * only names, the frames or named tensors of one source share a file, and shards mean nothing.
 *
 * A new file gets its name as soon as it is whole. One that replaces another waits until the sink
 * is finished: until then the old one may be an input, of this tool or of one before it. */
#ifndef IO_PATTERN_SINK_H
#define IO_PATTERN_SINK_H

#include "format/format.h"
#include "io/overwrite_check.h"
#include "io/pattern.h"

/* The pattern's text, the format and the options must outlive the sink. */
MUST_CHECK struct sink *series_open(struct pattern pattern, const struct format *format,
                                    const struct write_options *options, struct unread unread);

#endif
