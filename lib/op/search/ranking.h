/* Runs the jobs of a search, and keeps the best matches of each query. As better ones are found the
 * cutoffs rise, so that later jobs score fewer pairs. Memory is bounded: where the matches of a
 * query are too many to hold, all go to a sorter. */
#ifndef OP_SEARCH_RANKING_H
#define OP_SEARCH_RANKING_H

#include "op/search/operation.h"

struct ranking_rule {
    uint64_t limit;     /* the most matches of a query; 0 is all */
    double least_score; /* may be minus infinity */
};

struct ranking;

/* The most queries for one ranking. */
size_t ranking_most_queries(struct ranking_rule rule);

/* `queues` is the most that a plan's device will have. */
MUST_CHECK struct ranking *ranking_new(struct ranking_rule rule, size_t queries, unsigned queues);
void ranking_free(struct ranking *ranking);

/* Searches rows with a plan for the ranking's queries. Each queue may do so at the same time, and
 * the rows may come in any order. */
MUST_CHECK int ranking_search(struct ranking *ranking, struct op_plan *plan,
                              struct search_rows rows, unsigned queue);

struct undefined_rows ranking_undefined_rows(const struct ranking *ranking);

/* Gives the result in order. Afterwards the ranking can only be freed. */
MUST_CHECK int ranking_drain(struct ranking *ranking, struct pool *pool,
                             struct match_consumer consumer);

#endif
