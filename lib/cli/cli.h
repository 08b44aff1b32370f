/* What every tool shares: options, operands, output, shards, messages and the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "cli/option.h"
#include "device/engine.h"
#include "format/format.h"
#include "io/folder_options.h"
#include "stream/content.h"

/* Which of the common options a tool takes. */
enum {
    CLI_READS = 1,        /* --skip-bad and the like; with no operand it reads standard input */
    CLI_WRITES = 2,       /* -o, --to; it has an `output` */
    CLI_COMPUTES = 4,     /* --backend, --explain; it has an `engine` */
    CLI_READS_SHARDS = 8, /* as CLI_READS, but only streams, so without its options */
    CLI_WRITES_CSV = 16,  /* with CLI_WRITES: its standard output is CSV, unless it has shards */
    CLI_BACKEND_OPTIONS = 32, /* the options of CLI_COMPUTES, but the tool creates the engine */
    CLI_MAPS_SOURCES = 64,    /* it starts with `maps_sources` set */
    CLI_MAY_WRITE_CSV = 128,  /* with CLI_WRITES: see tabular_prefer_csv */
};

struct cli_run {
    char **operands;
    size_t operand_count;
    struct read_options reading;
    struct folder_options folders; /* what `reading` points to */
    const struct write_options *writing;
    const struct format *format; /* of the output, or NULL for the default */
    struct engine_options computing;
    struct pool *pool;
    struct engine *engine;
    struct sink *output;
    struct manifest *manifest; /* if there is one; `output` lists its records in it */
    int exit_status;           /* if nothing fails */

    /* Mixed into the fingerprints of shards. It starts as a hash of the name and own options. */
    uint64_t settings_hash;

    /* A filter that changes no record sets this before it opens its input. Fingerprints are then
     * kept, and partial records and any kind of content are accepted. */
    bool passthrough;

    /* What is written for one source depends on no other, so --update need not read them all. A
     * filter may change this before it opens its input. */
    bool maps_sources;
};

struct cli_tool {
    const char *name;
    const char *synopsis; /* the operands */
    const char *summary;
    const char *examples; /* one per line */
    const struct cli_option *options;
    unsigned uses;

    /* The common options that --help lists besides -o, --to, -j, --help and --version: their names,
     * separated by spaces. The others are still accepted and completed. Optional. */
    const char *common_in_help;

    int failure_status; /* 1, if not set */

    /* For shell completion only, and optional: the words that may be the first operand, ending with
     * NULL, and the options of another form of the tool. */
    const char *const *keywords;
    const struct cli_option *other_options;

    /* Checks the options and operands and loads side inputs, before the output is opened. It
     * removes from the run the operands that are not inputs. Optional. */
    int (*start)(struct cli_run *run);

    /* Frees what the tool holds, even after a failure or if `start` was not called. Optional. */
    void (*stop)(void);

    /* The rest is for cli_filter. Only `each` is required. */

    /* The ways of sharding that leave the result unchanged. Others are refused. */
    unsigned cuts;

    /* Opens the input. The default is cli_open_input. */
    struct source *(*open)(struct cli_run *run);

    /* Called as a shard opens, with the marks that its output will get. It may mix side inputs into
     * the fingerprint, consume overlap, or fail. */
    int (*mark)(struct cli_run *run, struct shard *shard);

    int (*each)(struct cli_run *run, struct source *in);

    /* Called at the end of each shard, or of unsharded input, even if that had no records. Writes
     * what has accumulated and resets all state. `shard` is NULL outside shards. */
    int (*flush)(struct cli_run *run, const struct shard *shard);
};

/* Each tool defines this. The Makefile renames it NAME_main for the multi-call program. */
int main(int argc, char **argv);

/* The main() of a tool that turns records into records. Each shard is processed independently, and
 * its output is written as a shard with the same marks. */
int cli_filter(const struct cli_tool *tool, int argc, char **argv);

/* The main() of a tool with a loop of its own. The output is finished if `body` succeeds. */
int cli_main(const struct cli_tool *tool, int (*body)(struct cli_run *run), int argc, char **argv);

/* Opens the run's operands as one source, which reads them in order. */
MUST_CHECK struct source *cli_open_input(struct cli_run *run);

#endif
