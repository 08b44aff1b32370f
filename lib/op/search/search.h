/* Exact search for the rows of a corpus that are nearest to each query: see tsearch(1). */
#ifndef OP_SEARCH_SEARCH_H
#define OP_SEARCH_SEARCH_H

#include "device/engine.h"
#include "format/format.h"
#include "kernels/search/score.h"

/* Each operand or path may be NULL. */
struct search_options {
    const char *queries;
    enum metric metric;
    uint64_t limit;   /* 0 is all */
    double threshold; /* NaN is none */
    const char *labels;
    const char *query_labels;
};

struct search;

/* Borrows the engine, and reads the queries. Prepares `reading`, by which the corpus is to be
 * opened, for rows that come with labels. */
MUST_CHECK struct search *search_new(struct engine *engine, const struct search_options *options,
                                     struct read_options *reading);
void search_free(struct search *search);

/* Reads the files of labels now, so that a fault in them shows before the search. Otherwise that
 * waits until the corpus has ended, as the pipeline that brings it may be writing them. */
MUST_CHECK int search_load_labels(struct search *search);

/* Wraps the corpus as the steps of op/array/steps.h do. */
MUST_CHECK struct source *search_open_corpus(const struct search *search, struct source *in);

/* As `mark`, `each` and `flush` of a struct cli_tool. */
MUST_CHECK int search_mark(struct search *search, struct shard *shard);
MUST_CHECK int search_record(struct search *search, struct source *in);
MUST_CHECK int search_finish(struct search *search, const struct shard *shard, struct sink *out);

#endif
