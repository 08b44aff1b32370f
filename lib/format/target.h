/* One output file in one format, as a sink. */
#ifndef FORMAT_TARGET_H
#define FORMAT_TARGET_H

#include "format/format.h"

/* NULL is standard output. The file is replaced by sink_finish, and by nothing else. Formats other
 * than tsr take at most one shard, and no partial record. */
MUST_CHECK struct sink *target_open(const char *path, const struct format *format,
                                    const struct write_options *options);

#endif
