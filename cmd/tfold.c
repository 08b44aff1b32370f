/* tfold: accumulate a stream, or reduce each record along an axis. */
#include "base/hash.h"
#include "cli/cli.h"
#include "io/operand.h"
#include "op/array/reduce.h"
#include "op/array/steps.h"

static enum fold_op op;
static bool scan;
static const char *init;
static const char *axes;
static struct fold *fold;
static struct reduce *reduce;
static uint64_t records;

static const struct cli_option options[] = {
    {"scan", 0, CLI_FLAG(&scan), NULL, "write the result so far after every record"},
    {"init", 0, CLI_TEXT(&init), "FILE", "start from a saved result"},
    {"axis", 0, CLI_TEXT(&axes), "N", "reduce each record along axis N, or a list of axes"},
    {0},
};

static int load_init(const struct cli_run *run)
{
    const struct read_options plain = {.threads = run->reading.threads};
    struct source *saved = operand_open(init, &plain);
    int status = saved ? operand_lone_record(saved) : -1;

    if (status == 0)
        status = fold_load(fold, saved) < 0 ? fail_at("%s", init) : operand_lone_end(saved);
    source_free(saved);
    return status;
}

static int start(struct cli_run *run)
{
    const struct cli_value choice = CLI_CHOICE(&op, fold_names);

    if (run->operand_count == 0)
        return fail_usage("expected sum, mean, min, max, std, argmin or argmax");
    if (choice.parse(&choice, run->operands[0]) < 0)
        return -1;
    run->operands++;
    run->operand_count--;
    run->settings_hash = hash_number(run->settings_hash, op);
    if (axes && (scan || init))
        return fail_usage("--axis goes with neither --scan nor --init");
    if (init && op == FOLD_STD)
        return fail_usage("--init cannot resume std, which is saved without its mean");
    if (init && fold_finds_position(op))
        return fail_usage("--init cannot resume %s, which is saved without its values",
                          fold_names[op]);
    if (axes)
        return (reduce = reduce_new(run->engine, op, axes)) ? 0 : -1;
    fold = fold_new(run->engine, op, scan);
    return !fold || (init && load_init(run) < 0) ? -1 : 0;
}

static struct source *open_terms(struct cli_run *run)
{
    struct source *in = cli_open_input(run);

    if (fold)
        return fold_pair_columns(fold, in);
    return fold_works_in_f64(op) ? step_require_f64(in) : in;
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return fold ? fold_mark(fold, shard) : 0;
}

static int take_record(struct cli_run *run, struct source *in)
{
    records++;
    return fold ? fold_record(fold, in, run->output) : reduce_record(reduce, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    if (fold && fold_finds_position(op) && !shard && records == 1)
        warning(
            "%s over one record is 0 everywhere; for the best column of each row, add --axis -1",
            fold_names[op]);
    if (fold)
        return fold_flush(fold, shard, run->output);
    return shard ? reduce_close_shard(reduce, shard) : 0;
}

static void stop(void)
{
    fold_free(fold);
    reduce_free(reduce);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tfold",
        .synopsis = "sum|mean|min|max|std|argmin|argmax [FILE]...",
        .summary = "Accumulate records element by element, or reduce each along an axis.",
        .examples = "tfold mean photos/ | tcat --dtype u8 -o background.png\n"
                    "tfold std --axis 0 table.csv --to csv\n"
                    "tfold argmax --axis -1 scores.npy -o classes.npy\n"
                    "tfold max --axis 2 grid.tsr | icolor --colormap viridis -o above.png",
        .options = options,
        .keywords = fold_names,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES,
        .common_in_help = "skip-bad columns",
        .start = start,
        .stop = stop,
        .cuts = CUT_ANY,
        .open = open_terms,
        .mark = mark_shard,
        .each = take_record,
        .flush = flush,
    };
    return cli_filter(&tool, argc, argv);
}
