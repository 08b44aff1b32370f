/* Applies a chain of element-wise steps to each record, in one pass. */
#ifndef OP_MAP_H
#define OP_MAP_H

#include "device/engine.h"
#include "op/array/chain.h"
#include "stream/sink.h"

struct map;

struct map_options {
    enum dtype dtype; /* of the results, or DTYPE_NONE for that of the work */
    bool saturate;
};

/* Borrows the chain. */
MUST_CHECK struct map *map_new(struct engine *engine, const struct chain *chain,
                               struct map_options options);
void map_free(struct map *map);

MUST_CHECK int map_mark(struct map *map, struct shard *shard);
MUST_CHECK int map_record(struct map *map, struct source *in, struct sink *out);

#endif
