/* One pass over the corpus, with as many queries as fit in memory. */
#ifndef OP_SEARCH_PASS_H
#define OP_SEARCH_PASS_H

#include "device/engine.h"
#include "op/search/ranking.h"
#include "op/search/row_store.h"

struct pass;

/* The most queries of one pass. */
size_t pass_most_queries(size_t width, struct ranking_rule rule);

/* Borrows the engine. */
MUST_CHECK struct pass *pass_new(struct engine *engine, enum metric metric,
                                 struct ranking_rule rule, size_t width);
void pass_free(struct pass *pass);

/* Replaces the queries by `count` rows of a store, from `first` on, and counts those that are
 * undefined. If they are `own`, the store is the corpus too. */
MUST_CHECK int pass_load_queries(struct pass *pass, struct row_store *store, uint64_t first,
                                 size_t count, bool own, struct undefined_rows *undefined);

/* These search the rest of a source's payload, or all rows of a store. The first of them has the
 * number *row, which is moved past the last. */
MUST_CHECK int pass_search_source(struct pass *pass, struct source *source, uint64_t *row);
MUST_CHECK int pass_search_store(struct pass *pass, struct row_store *store, uint64_t *row);

/* Gives the matches in order, and the rows that were undefined. The queries may then be used for
 * another corpus. */
MUST_CHECK int pass_finish(struct pass *pass, struct match_consumer consumer,
                           struct undefined_rows *undefined);

#endif
