/* tgen: make tensors of zeros, ones or random numbers. */
#include "cli/cli.h"
#include "op/generate.h"

static struct generation generation = {.dtype = DTYPE_F32, .records = 1};

static const struct cli_option options[] = {
    {"dtype", 0, CLI_DTYPE(&generation.dtype), "T", "the element type (default f32)"},
    {"seed", 0, CLI_INDEX(&generation.seed), "N", "which random numbers (default 0)"},
    {"records", 0, CLI_INDEX(&generation.records), "N", "how many tensors (default 1)"},
    {0},
};

static int read_operands(struct cli_run *run)
{
    static const char *const kinds[] = {"zeros", "ones", "eye", "uniform", "normal", NULL};
    static const struct cli_value kind = CLI_CHOICE(&generation.pattern, kinds);
    struct shape *shape = &generation.shape;

    if (run->operand_count != 2)
        return fail_usage("expected KIND and SHAPE, such as: normal 4096x128");
    if (kind.parse(&kind, run->operands[0]) < 0 || shape_parse(run->operands[1], shape, NULL) < 0)
        return -1;
    if (generation.pattern != GENERATE_EYE || shape->rank > 1)
        return 0;
    return shape->rank == 1 ? shape_append(shape, shape->dims[0]) : fail_usage("eye needs a size");
}

static int write_tensors(struct cli_run *run)
{
    return generate(&generation, run->pool, run->output);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tgen",
        .synopsis = "KIND SHAPE",
        .summary = "Make tensors. KIND is zeros, ones, eye, uniform or normal.",
        .examples = "tgen normal 4096x128 --seed 7 -o A.npy\n"
                    "tgen eye 3 --to csv\n"
                    "tgen uniform 480x640 --dtype u8 --records 100 | tinfo",
        .options = options,
        .uses = CLI_WRITES,
        .start = read_operands,
    };
    return cli_main(&tool, write_tensors, argc, argv);
}
