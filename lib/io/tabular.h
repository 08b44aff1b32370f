/* Standard output for a tool that makes tables: CSV, or a stream if it begins with a shard. */
#ifndef IO_TABULAR_H
#define IO_TABULAR_H

#include "format/format.h"

/* The options must outlive the sink. */
MUST_CHECK struct sink *tabular_open(const struct write_options *options);

#endif
