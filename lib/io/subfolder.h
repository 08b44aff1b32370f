/* The `subfolder` tag, which {dir} stands for. It is always the end of the folder of `source`. */
#ifndef IO_SUBFOLDER_H
#define IO_SUBFOLDER_H

#include "stream/tags.h"

/* The end of a name from a list that {dir} keeps: what follows the last "..", and any "/" and
 * "./". */
const char *subfolder_relative_name(const char *path);

/* Sets the tag to the folders of a relative path, if it has any. */
MUST_CHECK int subfolder_set(struct tags *tags, const char *relative);

/* The end of `source` that consists of the subfolder and the file's name. NULL if there is no
 * source, or the two tags disagree. */
const char *subfolder_relative_source(const struct tags *tags);

#endif
