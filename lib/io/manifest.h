/* The table of --manifest, which says where each row of a tool's output came from. */
#ifndef IO_MANIFEST_H
#define IO_MANIFEST_H

#include "stream/sink.h"

struct manifest;

/* `path` is as for outfile_open. Its folders are made. */
MUST_CHECK struct manifest *manifest_open(const char *path);

/* Lists the records that are written to `output`, unless there is a manifest_step. Finishing the
 * sink replaces the file, after `output` is finished. It owns both, even on failure. */
MUST_CHECK struct sink *manifest_sink(struct manifest *manifest, struct sink *output);

/* For a tool that joins records: a step that lists those of `in` instead, `by_rows` with a line for
 * each of their rows. It owns `in` as the steps of op/array/steps.h do, and must be read to its
 * end. */
MUST_CHECK struct source *manifest_step(struct manifest *manifest, struct source *in, bool by_rows);

#endif
