/* The names under which records are written to one file. */
#ifndef FORMAT_TENSOR_NAMES_H
#define FORMAT_TENSOR_NAMES_H

#include "base/set.h"
#include "stream/tags.h"

/* All zero is ready. */
struct tensor_names {
    struct set taken;
    struct buffer last; /* the one just chosen, which a NUL follows */
};

/* Keeps a name from being chosen. */
MUST_CHECK int tensor_names_reserve(struct tensor_names *names, const char *name);

/* Chooses a record's name, or its source's stem, or `fallback`. While that is taken, a point and
 * `number` are appended. */
MUST_CHECK int tensor_names_choose(struct tensor_names *names, const struct tags *tags,
                                   const char *fallback, size_t number);

void tensor_names_free(struct tensor_names *names);

#endif
