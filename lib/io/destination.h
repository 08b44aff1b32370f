/* Where a tool's output goes, by its -o and --to. */
#ifndef IO_DESTINATION_H
#define IO_DESTINATION_H

#include "io/pattern_sink.h"

/* `path` is a file, a pattern (pattern.h), or NULL for standard output. */

/* The format that its extension names, or that of the file that a descriptor was redirected to. For
 * a descriptor without a known extension, *format is NULL. A descriptor's file that is not empty is
 * an error, unless its format can be appended to. */
MUST_CHECK int destination_format(const char *path, const struct format **format);

/* `inputs` is needed for a pattern or --update. With --update, one file that is up to date gives a
 * NULL *sink. All arguments must outlive the sink. */
MUST_CHECK int destination_open(const char *path, const struct format *format,
                                const struct write_options *options,
                                const struct pattern_inputs *inputs, struct sink **sink);

#endif
