/* tgather: join shards into the result of an unsharded run. */
#include "cli/cli.h"
#include "op/shard/gather.h"

static int join(struct cli_run *run)
{
    return gather(run->operands, run->operand_count, &run->reading, run->output);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tgather",
        .synopsis = "[FILE]...",
        .summary = "Join shards, given in any order, into the result of an unsharded run.",
        .examples = "tshard -n 8 A.npy | ssh big tmatmul - B.npy | tgather -o C.npy\n"
                    "tgather part*.tsr -o C.npy\n"
                    "tgather <(ssh a cat part0.tsr) <(ssh b cat part1.tsr) --to csv",
        .uses = CLI_READS_SHARDS | CLI_WRITES | CLI_MAY_WRITE_CSV,
    };
    return cli_main(&tool, join, argc, argv);
}
