/* Writes matches as the table of tsearch. With labels it is a record for each list of texts. */
#ifndef OP_SEARCH_MATCH_TABLE_H
#define OP_SEARCH_MATCH_TABLE_H

#include "op/search/operation.h"
#include "stream/row_labels.h"
#include "stream/sink.h"

/* Set the members down to `first_query`, and leave the rest zero. */
struct match_table {
    struct sink *out;
    enum metric metric;
    bool is_partial; /* of a shard: tgather is to keep `limit` matches of each query */
    uint64_t limit;

    /* A column for each that is not NULL. */
    struct row_labels *labels;
    struct row_labels *query_labels;
    uint64_t first_labelled; /* the row that has the first of `labels` */

    uint64_t first_query; /* of the current pass */

    struct record record;
    struct buffer cells;
    struct buffer texts;
    size_t text_count;
    struct buffer label;
    uint64_t records;
};

MUST_CHECK int match_table_begin(struct match_table *table);

/* For a struct match_consumer, whose context is the table. */
MUST_CHECK int match_table_add(void *context, const struct match *match);

MUST_CHECK int match_table_end(struct match_table *table);
void match_table_free(struct match_table *table);

#endif
