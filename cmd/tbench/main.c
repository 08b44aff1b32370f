/* tbench: time every operation on every device, and compare with the machine's limits. */
#include <string.h>

#include "cli/cli.h"
#include "cmd/tbench/bench.h"

static struct bench_options chosen;
static bool list;

static int parse_sides(const struct cli_value *value, const char *text)
{
    bool is_image = value->target == chosen.sizes.image;
    struct shape shape;

    if (shape_parse(text, &shape, NULL) < 0 || shape.rank != (is_image ? 2 : 3) ||
        shape_check(&shape, DTYPE_U8) < 0 || shape_product(&shape, 0) == 0)
        return fail_usage("found '%s', expected %s", text,
                          is_image ? "WxH, such as 1920x1080" : "MxKxN, such as 4096x128x128");
    memcpy(value->target, shape.dims, shape.rank * sizeof *shape.dims);
    return 0;
}

static const struct cli_option options[] = {
    {"list", 0, CLI_FLAG(&list), NULL, "list the cases without running them"},
    {"json", 0, CLI_FLAG(&chosen.json), NULL, "write JSON Lines"},
    {"calibrate", 0, CLI_FLAG(&chosen.calibrate), NULL,
     "save the measured rates for --backend auto"},
    {"iterations", 'n', CLI_COUNT(&chosen.iterations), "N", "time N runs (default 100 for voxel)"},
    {"seconds", 0, CLI_POSITIVE(&chosen.seconds), "S", "time runs for S seconds (default 0.25)"},
    {"no-limits", 0, CLI_FLAG(&chosen.no_limits), NULL, "do not compare with the machine's limits"},
    {"shape", 0, CLI_CUSTOM(parse_sides, chosen.sizes.product), "MxKxN",
     "size of a matrix product"},
    {"size", 0, CLI_CUSTOM(parse_sides, chosen.sizes.image), "WxH",
     "image size (default 7680x4320 for voxel)"},
    {"frames", 0, CLI_COUNT(&chosen.sizes.frames), "N", "number of images in a run"},
    {"cameras", 0, CLI_COUNT(&chosen.sizes.cameras), "N",
     "number of cameras (default 10 for voxel)"},
    {"grid", 0, CLI_COUNT(&chosen.sizes.grid), "N",
     "voxels along each axis (default 500 for voxel)"},
    {"moving", 0, CLI_POSITIVE(&chosen.sizes.moving), "FRACTION",
     "fraction of moving pixels (default 0.0005 for voxel)"},
    {"shrink", 0, CLI_COUNT(&chosen.shrink), "N", "divide each default dimension by N"},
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
        .summary = "Time every operation on every device, and compare with the machine's limits.\n"
                   "A CASE is a family, such as matmul, or one case, such as matmul/f64.",
        .examples = "tbench\n"
                    "tbench matmul/f32 --shape 4096x4096x4096 --json\n"
                    "tbench voxel --size 1920x1080 --cameras 4 --moving 0.01\n"
                    "tbench --calibrate",
        .options = options,
        .uses = CLI_COMPUTES,
        .common_in_help = "backend device",
    };
    return cli_main(&tool, run_cases, argc, argv);
}
