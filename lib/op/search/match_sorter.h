/* Sorts any number of matches in bounded memory. Those that do not fit wait in a temporary file. */
#ifndef OP_SEARCH_MATCH_SORTER_H
#define OP_SEARCH_MATCH_SORTER_H

#include "op/search/match.h"
#include "stream/spill.h"

/* All zero is empty. */
struct match_sorter {
    struct match *held;
    size_t count;
    struct spill spill; /* sorted runs of one length */
    size_t runs;
};

MUST_CHECK int match_sorter_add(struct match_sorter *sorter, const struct match *matches,
                                size_t count);

/* Gives all matches in order. Afterwards the sorter can only be freed. */
MUST_CHECK int match_sorter_drain(struct match_sorter *sorter, struct match_consumer consumer);

void match_sorter_free(struct match_sorter *sorter);

#endif
