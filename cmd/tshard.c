/* tshard: cut a tensor by rows, or a stream by frames. */
#include <inttypes.h>

#include "cli/cli.h"
#include "op/shard/cut.h"

/* Empty shards are written too, so a mistyped count could fill a disk. */
enum {
    MAX_SHARDS = 1 << 24
};

static struct cut_plan plan = {.only = CUT_EVERY_SHARD};

static const struct cli_option options[] = {
    {"shards", 'n', CLI_COUNT(&plan.shards), "N", "cut by rows into N shards"},
    {"rows", 0, CLI_COUNT(&plan.rows), "R", "cut by rows into shards of R rows (default: 32 MiB)"},
    {"frames", 0, CLI_COUNT(&plan.frames), "F", "cut by time into shards of F frames"},
    {"overlap", 0, CLI_INDEX(&plan.overlap), "V", "start each shard with the V frames before it"},
    {"index", 'i', CLI_INDEX(&plan.only), "I", "write only shard I, counted from 0"},
    {0},
};

static int check_plan(struct cli_run *run)
{
    run->reading.accepted = CONTENT_ANY;
    if ((plan.shards > 0) + (plan.rows > 0) + (plan.frames > 0) > 1)
        return fail_usage("expected at most one of -n, --rows and --frames");
    if (plan.shards > MAX_SHARDS)
        return fail_usage("--shards: found %" PRIu64 ", expected at most %d", plan.shards,
                          MAX_SHARDS);
    if (plan.overlap > 0 && plan.frames == 0)
        return fail_usage("--overlap goes with --frames");
    if (plan.shards > 0 && plan.only != CUT_EVERY_SHARD && plan.only >= plan.shards)
        return fail_usage("--index: found %" PRIu64 ", expected 0 to %" PRIu64, plan.only,
                          plan.shards - 1);
    return 0;
}

static int write_shards(struct cli_run *run)
{
    struct cut_input input = {run->operands, run->operand_count, &run->reading};

    return cut(&plan, input, run->output);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tshard",
        .synopsis = "[FILE]...",
        .summary = "Cut a tensor by rows, or a stream by frames, into shards that tgather joins.",
        .examples = "tshard -n 8 A.npy | ssh big tmatmul - B.npy | tgather -o C.npy\n"
                    "tshard -n 8 -i 3 A.npy | tmatmul - B.npy -o part3.tsr\n"
                    "tshard --frames 100 --overlap 1 left.tsr right.tsr -o 'shard%03d.tsr'",
        .options = options,
        .uses = CLI_READS | CLI_WRITES,
        .common_in_help = "skip-bad",
        .start = check_plan,
    };
    return cli_main(&tool, write_shards, argc, argv);
}
