/* The files of an output pattern, as a sink.
 *
 * With a number in the pattern, each shard gets a file, and so does each record outside shards.
 * With only names, the frames or named tensors of one source share a file, and shards are ignored.
 *
 * A new file gets its name as soon as it is complete. One that replaces another waits until the
 * sink is finished: until then the old one may be an input, of this tool or of one before it. */
#ifndef IO_PATTERN_SINK_H
#define IO_PATTERN_SINK_H

#include "io/folder_options.h"
#include "io/pattern.h"

/* What the tool that writes a pattern reads. */
struct pattern_inputs {
    char *const *operands; /* one that has not been read yet is never replaced */
    size_t count;
    bool skip_bad;
    struct folder_options *folders; /* is told what the pattern needs, while the sink lasts */
};

/* The pattern's text, the format and what the other two point to must outlive the sink. */
MUST_CHECK struct sink *pattern_sink_open(struct pattern pattern, const struct format *format,
                                          const struct write_options *options,
                                          const struct pattern_inputs *inputs);

#endif
