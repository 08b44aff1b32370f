/* The names that an output pattern has given out, and what they mean for its sources. The tool's
 * reader and its writer share this, from any thread. */
#ifndef IO_OUTPUT_NAMES_H
#define IO_OUTPUT_NAMES_H

#include "io/pattern.h"

struct output_names;

/* `update` is --update. `reads_tree` says that the tool itself walks folders with -r. The pattern
 * must outlive the result. */
MUST_CHECK struct output_names *output_names_new(const struct pattern *pattern, bool update,
                                                 bool reads_tree);
void output_names_free(struct output_names *names);

/* Whether the pattern has a number, and so gives each shard a file. */
bool output_names_are_numbered(const struct output_names *names);

/* Takes a path for the source in `tags`. If it was taken before, the error names both sources. */
MUST_CHECK int output_names_claim(struct output_names *names, const char *path,
                                  const struct tags *tags);

/* Whether --update is to leave `path` alone, because it is newer than the source in `tags`. */
bool output_names_is_up_to_date(const struct output_names *names, const char *path,
                                const struct tags *tags);

/* Whether the source in `tags` lies in an output folder that is inside the tree being read. It is
 * then taken for the output of an earlier run. */
bool output_names_is_output(struct output_names *names, const struct tags *tags);

/* The same for a source that is then left out. The first gets a warning. */
bool output_names_leaves_out(struct output_names *names, const struct tags *tags);

/* For the reader, before it opens the file that `tags` would name: whether its output is up to
 * date, in which case that is claimed. If in doubt it is false, and the writer decides. */
bool output_names_skips(struct output_names *names, const struct tags *tags);

/* Fails if there were sources, and all were left out. */
MUST_CHECK int output_names_finish(const struct output_names *names);

#endif
