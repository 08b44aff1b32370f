/* Matches, and their order: by query, then the best score first, then the lower row. */
#ifndef OP_SEARCH_MATCH_H
#define OP_SEARCH_MATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct match {
    double score; /* as in kernels/search/score.h: larger is better */
    uint64_t row;
    uint32_t query; /* among those of one pass over the corpus */
    uint32_t run;   /* for match_sorter.c */
};

/* For matches of one query. A score of NaN beats nothing. */
static inline bool match_beats(const struct match *a, const struct match *b)
{
    return a->score != b->score ? a->score > b->score : a->row < b->row;
}

static inline bool match_precedes(const struct match *a, const struct match *b)
{
    return a->query != b->query ? a->query < b->query : match_beats(a, b);
}

/* A cutoff that every match with at least this score beats. */
static inline struct match match_cutoff(double score)
{
    return (struct match){.score = score, .row = UINT64_MAX};
}

/* No two matches may be of the same pair. The second puts only the match at `place` where the
 * first would, with those that precede it before it. */
void matches_sort(struct match *matches, size_t count);
void matches_select(struct match *matches, size_t count, size_t place);

/* Takes matches one at a time. */
struct match_consumer {
    int (*take)(void *context, const struct match *match);
    void *context;
};

#endif
