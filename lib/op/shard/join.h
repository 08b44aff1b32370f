/* Turns the shards of one job, given in order, back into unsharded output. */
#ifndef OP_JOIN_H
#define OP_JOIN_H

#include "op/shard/combine.h"
#include "op/shard/top_k.h"

/* Set `out` and leave the rest zero. */
struct joiner {
    struct sink *out;

    uint64_t shards;
    struct shard previous; /* the job is complete once this is the last */
    struct phrase first_name;

    /* What the shards of rows make up. A table with text columns takes a record for each list of
     * texts, and this is the current one. */
    struct record whole;
    bool whole_begun;
    uint64_t rows;       /* in all */
    int64_t stated_rows; /* negative if not known in advance */
    int64_t first_row;

    struct buffer combinations; /* one for each sum, extreme, mean or deviation */
    struct top_k top_k;
};

/* Joins the shard that `source` has just opened, and fails unless it is the job's next. Errors name
 * the source. */
MUST_CHECK int join_shard(struct joiner *joiner, struct source *source);

/* Fails unless the job is complete. Then writes what remains. */
MUST_CHECK int join_finish(struct joiner *joiner);

void joiner_free(struct joiner *joiner);

#endif
