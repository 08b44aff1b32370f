/* If all queries fit in one pass, the corpus is searched as it comes. Otherwise, and in a join with
 * itself, it is stored first and read once for each pass. */
#include "op/search/search.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "io/operand.h"
#include "op/array/steps.h"
#include "op/search/label_file.h"
#include "op/search/match_table.h"
#include "op/search/pass.h"
#include "stream/spool.h"

/* Smaller records, such as single vectors, are gathered until they come to this size. */
#define GATHERED_SIZE MIB

struct search {
    struct engine *engine;
    struct search_options options;
    struct ranking_rule rule;
    struct label_file labels;
    struct label_file query_labels;
    struct row_labels *tokens; /* that come with the corpus, unless there is a file of labels */

    size_t width;        /* 0 until the first record */
    struct record first; /* of the queries, or else of the corpus */
    struct row_store queries;
    bool is_hashed;
    uint64_t hash; /* of all that a shard's result depends on */

    struct pass *pass;
    bool streams;            /* the pass holds all queries */
    struct row_store corpus; /* what has not been searched yet */
    uint64_t first_row;      /* of the current shard */
    uint64_t next_row;       /* the first of `corpus` */

    struct undefined_rows undefined_queries; /* that have not been reported */
    bool has_counted_queries;
};

/* A matrix is rows, and a vector is one row. */
static int check_rows(struct search *search, struct source *in)
{
    const struct record *record = &in->record;
    unsigned rank = record->shape.rank;

    if (record_require_array(record) < 0 || (rank == 1 && spool_settle(in) < 0))
        return -1;
    if (rank > 2 || tags_has(&record->tags, "pixfmt"))
        return fail("found %s%s, expected a matrix or a vector: tcat --reshape makes rows of it",
                    rank > 2 ? "" : "the image ", record_phrase(record).text);
    if (rank == 0 || record->shape.dims[rank - 1] == 0)
        return fail("found %s, expected rows of at least one element", record_phrase(record).text);
    if (rank == 1 && in->in_shard)
        return fail("found a shard of a vector, expected rows of a matrix");

    size_t width = record->shape.dims[rank - 1];
    if (search->width == 0) {
        search->width = width;
        return record_copy(&search->first, record);
    }
    if (width == search->width)
        return 0;
    return fail("found rows of width %zu in %s, expected %zu as in the %s, %s", width,
                record_phrase(record).text, search->width,
                search->options.queries && search->pass ? "queries" : "first record",
                record_phrase(&search->first).text);
}

static int store_queries(struct search *search, struct source *in)
{
    for (enum item item; source_next(in, &item) == 0;) {
        if (item == ITEM_END)
            return search->width > 0 ? 0 : fail("found no record, expected queries");
        if (item != ITEM_RECORD)
            return fail("found shards, expected all queries: join them with tgather first");
        if (check_rows(search, in) < 0 || row_store_add(&search->queries, in, search->width) < 0)
            break;
    }
    return -1;
}

static int make_pass(struct search *search)
{
    search->pass = pass_new(search->engine, search->options.metric, search->rule, search->width);
    return search->pass ? 0 : -1;
}

static int read_queries(struct search *search, unsigned threads)
{
    const struct read_options plain = {.threads = threads};
    struct source *in =
        step_same_columns(step_require_f64(operand_open(search->options.queries, &plain)), NULL);

    if (!in)
        return -1;

    int status = store_queries(search, in) < 0 ? source_locate(in) : 0;
    source_free(in);
    if (status < 0 || make_pass(search) < 0)
        return -1;

    uint64_t count = search->queries.rows;
    search->streams = count > 0 && count <= pass_most_queries(search->width, search->rule);
    if (!search->streams)
        return 0;
    return pass_load_queries(search->pass, &search->queries, 0, count, false,
                             &search->undefined_queries);
}

struct search *search_new(struct engine *engine, const struct search_options *options,
                          struct read_options *reading)
{
    struct search *search = allocate(1, sizeof *search);
    double least = options->metric == METRIC_L2 ? -options->threshold : options->threshold;

    if (!search)
        return NULL;
    *search = (struct search){
        .engine = engine,
        .options = *options,
        .rule = {options->limit, isnan(least) ? -INFINITY : least},
        .labels = {options->labels, reading->table.encoding},
        .query_labels = {options->query_labels, reading->table.encoding},
    };
    if ((!options->labels && !(search->tokens = row_labels_new())) ||
        (options->queries && read_queries(search, reading->threads) < 0)) {
        search_free(search);
        return NULL;
    }
    reading->labels = search->tokens;
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    pass_free(search->pass);
    row_store_free(&search->corpus);
    row_store_free(&search->queries);
    record_free(&search->first);
    row_labels_free(search->tokens);
    label_file_free(&search->labels);
    label_file_free(&search->query_labels);
    free(search);
}

int search_load_labels(struct search *search)
{
    return label_file_load(&search->labels) < 0 ? -1 : label_file_load(&search->query_labels);
}

struct source *search_open_corpus(const struct search *search, struct source *in)
{
    return step_same_columns(step_require_f64(in), search->width > 0 ? &search->first : NULL);
}

/* By the contents of the files, whose names may differ from host to host. */
static int hash_inputs(struct search *search)
{
    const struct search_options *options = &search->options;
    const uint64_t numbers[] = {options->metric, options->limit, search->labels.hash,
                                search->query_labels.hash};
    struct tag names;

    search->hash = hash_bytes(0, numbers, sizeof numbers);
    search->hash = hash_bytes(search->hash, &search->rule.least_score, sizeof(double));
    if (tags_find(&search->first.tags, "columns", &names))
        search->hash = hash_bytes(search->hash, names.value, names.size);
    search->is_hashed = true;
    return row_store_hash(&search->queries, &search->hash);
}

int search_mark(struct search *search, struct shard *shard)
{
    if (!search->options.queries)
        return fail("found shards, which do not meet each other's rows: give all of the corpus as "
                    "--queries, or use tgather first");
    if (!search->is_hashed && (search_load_labels(search) < 0 || hash_inputs(search) < 0))
        return -1;
    shard->fingerprint = hash_number(shard->fingerprint, search->hash);
    search->first_row = search->next_row = shard->first;
    if (search->tokens)
        row_labels_clear(search->tokens);
    return 0;
}

static int search_gathered(struct search *search)
{
    int status = pass_search_store(search->pass, &search->corpus, &search->next_row);

    row_store_clear(&search->corpus);
    return status;
}

static int take_rows(struct search *search, struct source *in)
{
    if (search->options.queries && search->queries.rows == 0) {
        if (source_skip(in, UINT64_MAX) < 0)
            return -1;
        search->next_row += in->record.shape.rank == 1 ? 1 : source_rows(in);
        return 0;
    }
    if (search->streams && record_size(&in->record) >= GATHERED_SIZE)
        return search_gathered(search) < 0
                   ? -1
                   : pass_search_source(search->pass, in, &search->next_row);
    if (row_store_add(&search->corpus, in, search->width) < 0)
        return -1;
    return search->streams && search->corpus.copied >= GATHERED_SIZE ? search_gathered(search) : 0;
}

int search_record(struct search *search, struct source *in)
{
    if (check_rows(search, in) < 0 || take_rows(search, in) < 0)
        return -1;
    if (search->tokens)
        row_labels_pad(search->tokens, search->next_row + search->corpus.rows - search->first_row);
    return 0;
}

static int check_counts(struct search *search, const struct shard *shard)
{
    uint64_t end = search->next_row + search->corpus.rows;
    uint64_t queries = search->options.queries ? search->queries.rows : end;

    if (shard && end - shard->first != shard->length)
        return fail("found %" PRIu64 " rows in a shard of %" PRIu64 ", so their numbers are not "
                    "known: use tgather first",
                    end - shard->first, shard->length);
    if (search_load_labels(search) < 0 ||
        label_file_check(&search->labels, end, !shard || shard->last, "rows") < 0)
        return -1;
    return label_file_check(&search->query_labels, queries, true, "queries");
}

static int write_passes(struct search *search, struct match_table *table,
                        struct undefined_rows *undefined)
{
    const struct match_consumer consumer = {match_table_add, table};
    bool is_join = !search->options.queries;
    struct row_store *queries = is_join ? &search->corpus : &search->queries;
    struct undefined_rows unreported = {0};
    struct undefined_rows *of_queries =
        is_join || search->has_counted_queries ? &unreported : &search->undefined_queries;

    if (search->streams)
        return pass_finish(search->pass, consumer, undefined);
    if (queries->rows == 0)
        return 0;
    if (!search->pass && make_pass(search) < 0)
        return -1;

    uint64_t passes = size_div_up(queries->rows, pass_most_queries(search->width, search->rule));
    size_t most = size_div_up(queries->rows, passes);
    for (uint64_t first = 0; first < queries->rows; first += most) {
        uint64_t row = search->first_row;

        table->first_query = first;
        if (pass_load_queries(search->pass, queries, first, size_min(most, queries->rows - first),
                              is_join, of_queries) < 0 ||
            pass_search_store(search->pass, &search->corpus, &row) < 0 ||
            pass_finish(search->pass, consumer, undefined) < 0)
            return -1;
    }
    search->has_counted_queries = true;
    return 0;
}

static void warn_of_undefined(enum metric metric, struct undefined_rows rows, const char *what,
                              const char *outcome)
{
    char others[48] = "";

    if (rows.count > 1)
        snprintf(others, sizeof others, " (and %" PRIu64 " more)", rows.count - 1);
    if (rows.count > 0)
        warning("%s %" PRIu64 "%s has %s, so it %s", what, rows.first, others,
                metric == METRIC_COSINE ? "a NaN, an infinity or only zeros" : "a NaN", outcome);
}

static int write_table(struct search *search, const struct shard *shard, struct sink *out)
{
    enum metric metric = search->options.metric;
    bool has_tokens = search->tokens && row_labels_declared(search->tokens);
    struct undefined_rows undefined = {0};
    struct match_table table = {
        .out = out,
        .metric = metric,
        .is_partial = shard != NULL,
        .limit = search->options.limit,
        .labels = has_tokens ? search->tokens : search->labels.labels,
        .query_labels = search->query_labels.labels,
        .first_labelled = has_tokens ? search->first_row : 0,
    };
    bool ok = match_table_begin(&table) == 0 && write_passes(search, &table, &undefined) == 0 &&
              match_table_end(&table) == 0;

    match_table_free(&table);
    if (!ok)
        return -1;
    warn_of_undefined(metric, undefined, "row", "is never a match");
    warn_of_undefined(metric, search->undefined_queries, "query", "has no matches");
    search->undefined_queries.count = 0;
    return 0;
}

int search_finish(struct search *search, const struct shard *shard, struct sink *out)
{
    if (check_counts(search, shard) < 0 || (search->streams && search_gathered(search) < 0) ||
        write_table(search, shard, out) < 0)
        return -1;
    row_store_clear(&search->corpus);
    search->first_row = search->next_row = 0;
    return 0;
}
