/* One output file in one format, as a sink. */
#ifndef IO_TARGET_H
#define IO_TARGET_H

#include "format/format.h"
#include "io/staged_file.h"

/* NULL is standard output. sink_finish commits the file, as outfile_commit_or_stage does with
 * `replacements`. Formats other than tsr take at most one shard, and no partial record. */
MUST_CHECK struct sink *target_open(const char *path, const struct format *format,
                                    const struct write_options *options,
                                    struct staged_files *replacements);

#endif
