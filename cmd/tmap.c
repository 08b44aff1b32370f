/* tmap: apply a chain of element-wise steps. */
#include "cli/cli.h"
#include "op/array/map.h"

static struct chain chain;
static struct map *map;

static int load_steps(struct cli_run *run)
{
    if (chain_parse(&chain, run->operands, run->operand_count, run->reading.threads) < 0)
        return -1;
    run->operand_count = 0;
    map = map_new(run->engine, &chain);
    return map ? 0 : -1;
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return map_mark(map, shard);
}

static int apply_steps(struct cli_run *run, struct source *in)
{
    return map_record(map, in, run->output);
}

static void free_steps(void)
{
    map_free(map);
    chain_free(&chain);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tmap",
        .synopsis = "STEP...",
        .summary =
            "Apply element-wise steps to standard input, in one pass. Gives f32 or f64.\n"
            "Steps: add|sub|mul|div|min|max|gt|lt X, clip LO HI, abs, sqrt, exp, log, "
            "normalize.\n"
            "X, LO and HI are a number, a comma-separated list or a file, and are broadcast.\n"
            "Columns of tables are matched by name.",
        .examples = "tmap div 255 sub 0.485,0.456,0.406 div 0.229,0.224,0.225 <photo.jpg -o x.npy\n"
                    "tmap sub mean.npy normalize <embeddings.npy | tmatmul - projection.npy",
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES | CLI_MAPS_SOURCES,
        .common_in_help = "columns",
        .start = load_steps,
        .stop = free_steps,
        .cuts = CUT_ANY,
        .mark = mark_shard,
        .each = apply_steps,
    };
    return cli_filter(&tool, argc, argv);
}
