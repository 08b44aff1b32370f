/* tshard: cut a tensor by rows, a folder by files, or a stream by frames. */
#include <inttypes.h>

#include "cli/cli.h"
#include "io/output_names.h"
#include "op/shard/cut.h"

/* Empty shards are written too, so a mistyped count could fill a disk. */
enum {
    MAX_SHARDS = 1 << 24
};

static struct cut_plan plan = {.only = CUT_EVERY_SHARD};

static const struct cli_option options[] = {
    {"shards", 'n', CLI_COUNT(&plan.shards), "N", "cut into N shards, by rows, files or time"},
    {"rows", 0, CLI_COUNT(&plan.rows), "R", "cut by rows into shards of R rows (default: 32 MiB)"},
    {"frames", 0, CLI_COUNT(&plan.frames), "F", "cut by time into shards of F frames"},
    {"overlap", 0, CLI_INDEX(&plan.overlap), "V", "start each shard with the V frames before it"},
    {"index", 'i', CLI_INDEX(&plan.only), "I", "write only shard I, counted from 0"},
    {"decode", 0, CLI_FLAG(&plan.decodes), NULL,
     "write images and video decoded, and cut at any frame"},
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
    if (plan.overlap > 0 && plan.frames == 0 && plan.shards == 0)
        return fail_usage("--overlap goes with --frames or -n");
    if (plan.shards > 0 && plan.only != CUT_EVERY_SHARD && plan.only >= plan.shards)
        return fail_usage("--index: found %" PRIu64 ", expected 0 to %" PRIu64, plan.only,
                          plan.shards - 1);
    return 0;
}

static int write_shards(struct cli_run *run)
{
    struct cut_input input = {run->operands, run->operand_count, &run->reading};
    const struct output_names *outputs = run->folders.outputs;

    /* Only a stream that keeps its shards whole can hold what is still compressed. */
    plan.decodes |= (run->format && run->format != &format_tsr) ||
                    (outputs && !output_names_are_numbered(outputs));
    run->folders.allows_videos = plan.shards > 0 && plan.overlap == 0;
    return cut(&plan, input, run->output);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tshard",
        .synopsis = "[FILE]...",
        .summary = "Cut a tensor, a folder or a video into shards that tgather joins.",
        .examples =
            "tshard -n 8 A.npy | ssh big tmatmul - B.npy | tgather -o C.npy\n"
            "tshard -n 8 -i 3 A.npy | tmatmul - B.npy -o part3.tsr\n"
            "tshard -n 8 -i 3 -r photos | iscale --fit 512x512 -o 'small/{dir}/{name}.jpg'\n"
            "tshard --frames 100 --overlap 1 left.tsr right.tsr -o 'shard%03d.tsr'",
        .options = options,
        .uses = CLI_READS | CLI_WRITES,
        .common_in_help = "recursive files-from null skip-bad",
        .start = check_plan,
    };
    return cli_main(&tool, write_shards, argc, argv);
}
