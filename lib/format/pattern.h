/* An output path that names many files: %d or %05d, {name}, {tensor}, and %% for a percent sign. */
#ifndef FORMAT_PATTERN_H
#define FORMAT_PATTERN_H

#include "stream/tags.h"

enum {
    PATTERN_NUMBER = 1,
    PATTERN_NAME = 2
};

/* Which kinds of placeholder a path has. With none it is no pattern, and stands for itself. */
unsigned pattern_placeholders(const char *path);

/* Leaves the path in `path`, ended by a NUL. Fails if the tags lack what is asked for. */
MUST_CHECK int pattern_expand(const char *pattern, uint64_t number, const struct tags *tags,
                              struct buffer *path);

#endif
