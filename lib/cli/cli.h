/* The frame of every tool: options, operands, output, shards, messages and the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "backend/engine.h"
#include "cli/option.h"
#include "format/format.h"
#include "stream/content.h"

/* Which of the common options a tool takes. */
enum {
    CLI_READS = 1,        /* --skip-bad and the like; with no operand it reads standard input */
    CLI_WRITES = 2,       /* -o, --to; it has an `output` */
    CLI_COMPUTES = 4,     /* --backend, --explain; it has an `engine` */
    CLI_READS_SHARDS = 8, /* as CLI_READS, but only streams, so without its options */
    CLI_TABULATES = 16,   /* with CLI_WRITES: its standard output is CSV, unless it has shards */
    CLI_SELECTS = 32,     /* the options of CLI_COMPUTES, for an engine of the tool's own making */
};

struct cli_run {
    char **operands;
    size_t operand_count;
    struct read_options reading;
    struct engine_options computing;
    struct pool *pool;
    struct engine *engine;
    struct sink *output;
    int exit_status; /* if nothing fails */

    /* What this tool mixes into fingerprints: its name and its own options, to begin with. */
    uint64_t recipe;

    /* Set, before it opens its input, by a filter that changes no record: fingerprints stay, and
     * partial records and those of any content may pass. */
    bool verbatim;
};

struct cli_tool {
    const char *name;
    const char *synopsis; /* the operands */
    const char *summary;
    const char *examples; /* a line each */
    const struct cli_option *options;
    unsigned uses;

    /* The common options that --help lists besides -o, --to, -j, --help and --version: their names,
     * separated by spaces. The others are still accepted and completed. Optional. */
    const char *common_in_help;

    int failure_status; /* 1, if not set */

    /* Only for shells to offer, and optional: the words that may be the first operand, ending with
     * NULL, and the options of another form of the tool. */
    const char *const *verbs;
    const struct cli_option *other_options;

    /* Checks the options and operands and loads side inputs, before the output is opened. It takes
     * the operands that are not inputs out of the run. Optional. */
    int (*start)(struct cli_run *run);

    /* Frees what the tool holds, even after a failure or if `start` was not called. Optional. */
    void (*stop)(void);

    /* The rest is for cli_filter. Only `each` is required. */

    /* The cuts that the work commutes with. Others are refused. */
    unsigned cuts;

    /* Opens the input. The default is cli_open_input. */
    struct source *(*open)(struct cli_run *run);

    /* Called as a shard opens, with the marks that its output will get. It may mix side inputs into
     * the fingerprint, use up overlap, or refuse. */
    int (*mark)(struct cli_run *run, struct shard *shard);

    int (*each)(struct cli_run *run, struct source *in);

    /* Called at the end of each shard, or of unsharded input, even if that had no records. Writes
     * what has accumulated and forgets all state. `shard` is NULL outside shards. */
    int (*flush)(struct cli_run *run, const struct shard *shard);
};

/* Each tool defines this. The Makefile renames it NAME_main for the multi-call program. */
int main(int argc, char **argv);

/* The main() of a tool that turns records into records. Each shard is a run of its own, and its
 * output goes between the same marks. */
int cli_filter(const struct cli_tool *tool, int argc, char **argv);

/* The main() of a tool with a loop of its own. The output is finished if `body` succeeds. */
int cli_main(const struct cli_tool *tool, int (*body)(struct cli_run *run), int argc, char **argv);

/* The run's operands, in turn. */
MUST_CHECK struct source *cli_open_input(struct cli_run *run);

#endif
