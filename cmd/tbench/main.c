/* tbench: time every operation on every device, beside the machine's limits. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/message.h"
#include "op/bench/bench.h"

static int print_line(const char *line)
{
    puts(line);
    return message_flush_output();
}

static struct bench_options chosen = {.print = print_line};
static bool list;

static int parse_sides(const struct cli_value *value, const char *text)
{
    bool is_picture = value->target == chosen.sizes.picture;
    struct shape shape;

    if (shape_parse(text, &shape, NULL) < 0 || shape.rank != (is_picture ? 2 : 3) ||
        shape_check(&shape, DTYPE_U8) < 0 || shape_product(&shape, 0) == 0)
        return fail_usage("found '%s', expected %s", text,
                          is_picture ? "WxH, such as 1920x1080" : "MxKxN, such as 4096x128x128");
    memcpy(value->target, shape.dims, shape.rank * sizeof *shape.dims);
    return 0;
}

static const struct cli_option options[] = {
    {"list", 0, CLI_FLAG(&list), NULL, "name the cases, and time nothing"},
    {"json", 0, CLI_FLAG(&chosen.json), NULL, "write JSON Lines"},
    {"calibrate", 0, CLI_FLAG(&chosen.calibrate), NULL,
     "save the rates that --backend auto goes by"},
    {"iterations", 'n', CLI_COUNT(&chosen.iterations), "N", "time N runs (default 100 for voxel)"},
    {"seconds", 0, CLI_POSITIVE(&chosen.seconds), "S", "time runs for S seconds (default 0.25)"},
    {"no-limits", 0, CLI_FLAG(&chosen.no_limits), NULL, "give no shares of the machine's limits"},
    {"shape", 0, CLI_CUSTOM(parse_sides, chosen.sizes.product), "MxKxN", "of a product"},
    {"size", 0, CLI_CUSTOM(parse_sides, chosen.sizes.picture), "WxH",
     "of a picture (default 7680x4320 for voxel)"},
    {"frames", 0, CLI_COUNT(&chosen.sizes.frames), "N", "pictures in a run"},
    {"cameras", 0, CLI_COUNT(&chosen.sizes.cameras), "N", "in a rig (default 10 for voxel)"},
    {"grid", 0, CLI_COUNT(&chosen.sizes.grid), "N", "voxels a side (default 500 for voxel)"},
    {"moving", 0, CLI_POSITIVE(&chosen.sizes.moving), "SHARE",
     "of the pixels, up to 1 (default 0.0005 for voxel)"},
    {"shrink", 0, CLI_COUNT(&chosen.shrink), "N", "divide each side that is not given by N"},
    {0},
};

static int run_cases(struct cli_run *run)
{
    chosen.names = run->operands;
    chosen.name_count = run->operand_count;
    if (chosen.iterations > 0 && chosen.seconds > 0)
        return fail_usage("found both --iterations and --seconds, expected one");
    return list ? bench_list(&chosen) : bench_run(&chosen, run->engine);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "tbench",
        .synopsis = "[CASE]...",
        .summary = "Time every operation on every device, beside the machine's limits.\n"
                   "A CASE is a family, such as matmul, or one of it, such as matmul/f64.",
        .examples = "tbench\n"
                    "tbench matmul/f32 --shape 4096x4096x4096 --json\n"
                    "tbench voxel --size 1920x1080 --cameras 4 --moving 0.01\n"
                    "tbench --calibrate",
        .options = options,
        .uses = CLI_COMPUTES,
    };
    return cli_main(&tool, run_cases, argc, argv);
}
