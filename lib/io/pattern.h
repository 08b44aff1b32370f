/* An output path, which may name many files by %d, %05d, {dir}, {name} and {tensor}: see
 * "Writing" in tensorutils(7). */
#ifndef IO_PATTERN_H
#define IO_PATTERN_H

#include <limits.h>

#include "stream/tags.h"

/* With neither kind of placeholder, it names one file. */
struct pattern {
    const char *text;
    size_t existing; /* the length of the prefix that exists already, and is taken literally */
    bool numbered;
    bool named; /* by any field */
    bool has_dir;
};

/* Borrows `text`. An unknown field or an ambiguous placeholder is a usage error. */
MUST_CHECK int pattern_parse(struct pattern *pattern, const char *text);

/* Leaves the path in `path`, ended by a NUL. Fails if the tags lack what is asked for. */
MUST_CHECK int pattern_expand(const struct pattern *pattern, uint64_t number,
                              const struct tags *tags, struct buffer *path);

/* The folders that a pattern names literally. */
struct output_folders {
    char top[PATH_MAX];         /* before the first placeholder */
    char in_each[NAME_MAX + 1]; /* the "thumbs" of TOP/{dir}/thumbs/..., or "" */
};

/* Returns false if `top` did not exist when the pattern was parsed. */
bool pattern_output_folders(const struct pattern *pattern, struct output_folders *folders);

/* Whether any text has a placeholder. */
bool pattern_has_placeholder(const char *text);

#endif
