/* tsearch: find the rows of a corpus that are nearest to each query. */
#include <string.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "io/operand.h"
#include "op/search/search.h"

enum {
    DEFAULT_LIMIT = 10
};

static const char *const metrics[] = {"cosine", "dot", "l2", NULL};

static struct search_options settings = {.threshold = NAN};
static struct search *search;

static const struct cli_option options[] = {
    {"queries", 0, CLI_TEXT(&settings.queries), "FILE",
     "a query in each row (default: the rows of the corpus)"},
    {"top", 'k', CLI_COUNT(&settings.limit), "N", "the N best matches of each query (default 10)"},
    {"metric", 0, CLI_CHOICE(&settings.metric, metrics), "NAME", "cosine (default), dot or l2"},
    {"threshold", 0, CLI_REAL(&settings.threshold), "T",
     "the matches at least this good; all of them without -k"},
    {"labels", 0, CLI_TEXT(&settings.labels), "FILE",
     "add each row's label: a line for each, or a manifest"},
    {"query-labels", 0, CLI_TEXT(&settings.query_labels), "FILE", "the same for the queries"},
    {0},
};

static bool is_standard_input(const char *operand)
{
    return operand && strcmp(operand, "-") == 0;
}

static int start(struct cli_run *run)
{
    int readers = is_standard_input(settings.queries) + is_standard_input(settings.labels) +
                  is_standard_input(settings.query_labels) +
                  (run->operand_count == 0 && !run->folders.from_list);

    for (size_t i = 0; i < run->operand_count; i++)
        readers += is_standard_input(run->operands[i]);
    if (readers > 1)
        return fail_usage(
            "only one of the corpus, the queries and the labels can be standard input");
    if (settings.limit == 0 && isnan(settings.threshold))
        settings.limit = DEFAULT_LIMIT;

    /* search_mark adds the options, with the contents of files in place of their names. */
    run->settings_hash = hash_text(0, "tsearch");
    search = search_new(run->engine, &settings, &run->reading);
    return search ? 0 : -1;
}

static struct source *open_corpus(struct cli_run *run)
{
    bool has_pipe = false;

    for (size_t i = 0; i < run->operand_count; i++)
        has_pipe |= operand_file_size(run->operands[i]) == 0;
    if (!has_pipe && search_load_labels(search) < 0)
        return NULL;
    return search_open_corpus(search, cli_open_input(run));
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return search_mark(search, shard);
}

static int take_record(struct cli_run *run, struct source *in)
{
    (void)run;
    return search_record(search, in);
}

static int write_matches(struct cli_run *run, const struct shard *shard)
{
    return search_finish(search, shard, run->output);
}

static void stop(void)
{
    search_free(search);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tsearch",
        .synopsis = "[CORPUS]...",
        .summary =
            "Find the rows nearest to each query, exactly, as CSV: query,row,score.\n"
            "Without --queries, find those nearest to each row. The corpus may exceed memory.",
        .examples = "tsearch --queries queries.npy -k 5 embeddings.npy > nearest.csv\n"
                    "tsearch --threshold 0.98 embeddings.npy -o duplicates.csv\n"
                    "tshard -n 8 embeddings.npy | trun -- tsearch --queries queries.npy | tgather",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_WRITES_CSV | CLI_COMPUTES,
        .common_in_help = "columns backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_ROWS,
        .open = open_corpus,
        .mark = mark_shard,
        .each = take_record,
        .flush = write_matches,
    };
    return cli_filter(&tool, argc, argv);
}
