/* One operand of a tool as a source, whatever its format. */
#ifndef IO_OPERAND_H
#define IO_OPERAND_H

#include <limits.h>

#include "format/format.h"

/* `text` is a file, a folder, "-", or FILE:NAME for one tensor of a file; it must outlive the
 * source. Records that have no `source` tag are given the path. Those with content that
 * the options do not accept are refused. Errors name the file. */
MUST_CHECK struct source *operand_open(const char *text, const struct read_options *options);

/* The FILE of FILE:NAME, or else all of the operand. */
void operand_path(const char *operand, char path[PATH_MAX]);

/* Whether an operand names a folder, or one image of it. */
bool operand_is_folder(const char *operand);

/* The size of the regular file that an operand names, which can be read twice; or 0. */
uint64_t operand_file_size(const char *operand);

/* Moves to the first record of a source that should hold exactly one and no shards. Once that has
 * been read, the second call checks that the source ends there. Errors name the file. */
MUST_CHECK int operand_lone_record(struct source *source);
MUST_CHECK int operand_lone_end(struct source *source);

#endif
