/* Standard output for a tool that makes tables, whose format depends on what it begins with. */
#ifndef IO_TABULAR_H
#define IO_TABULAR_H

#include "format/format.h"

/* Writes `format`, or a stream if a shard comes first. The options must outlive the sink. */
MUST_CHECK struct sink *tabular_open(const struct format *format,
                                     const struct write_options *options);

/* Makes that format CSV. Does nothing to another kind of sink, or one that has begun. */
void tabular_prefer_csv(struct sink *sink);

#endif
