/* Joins shards, in any order and from any number of inputs, to what one unsharded run gives. */
#ifndef OP_GATHER_H
#define OP_GATHER_H

#include "stream/sink.h"

/* `meter`, if set, counts the bytes of files as they are joined. */
MUST_CHECK int gather(char *const *paths, size_t count, _Atomic uint64_t *meter, struct sink *out);

#endif
