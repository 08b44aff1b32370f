/* tmap: apply a chain of element-wise steps. */
#include "cli/cli.h"
#include "op/array/map.h"

static struct chain chain;
static struct map_options settings;
static struct map *map;

static const struct cli_option options[] = {
    {"dtype", 0, CLI_DTYPE(&settings.dtype), "T", "give type T, rounding; only pixels are clamped"},
    {"saturate", 0, CLI_FLAG(&settings.saturate), NULL,
     "clamp values that do not fit T, instead of failing"},
    {0},
};

static int load_steps(struct cli_run *run)
{
    if (chain_parse(&chain, run->operands, &run->operand_count, run->reading.threads) < 0)
        return -1;
    map = map_new(run->engine, &chain, settings);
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
        .synopsis = "STEP... [FILE]...",
        .summary =
            "Apply element-wise steps, in one pass. Gives f32 or f64, unless --dtype is given.\n"
            "Steps: add|sub|mul|div|pow|min|max X, gt|lt|ge|le|eq|ne X, clip LO HI, where A B,\n"
            "abs, neg, round, floor, ceil, sqrt, exp, log, relu, sigmoid, tanh, gelu,\n"
            "and along the last axis normalize and softmax.\n"
            "An operand is a number, a comma-separated list or a file, and is broadcast.\n"
            "Columns of tables are matched by name.",
        .examples = "tmap div 255 sub 0.485,0.456,0.406 div 0.229,0.224,0.225 photo.jpg -o x.npy\n"
                    "tmap sub mean.npy normalize embeddings.npy | tmatmul - projection.npy\n"
                    "tmap softmax --dtype f16 scores.npy -o probabilities.npy",
        .options = options,
        .keywords = map_step_names,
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
