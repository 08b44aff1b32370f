/* Joins shards, in any order and from any number of inputs, to what one unsharded run gives. */
#ifndef OP_GATHER_H
#define OP_GATHER_H

#include "format/format.h"

/* `meter`, if set, counts the bytes of files as they are joined. */
MUST_CHECK int gather(char *const *paths, size_t count, const struct read_options *options,
                      struct sink *out);

#endif
