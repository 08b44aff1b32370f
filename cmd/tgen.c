/* tgen: make tensors of zeros, ones or random numbers, or synthetic video of a scene. */
#include <string.h>

#include "cli/cli.h"
#include "op/array/generate.h"
#include "op/voxel/scene.h"

#define UNSET (-1.0)

static struct generation generation = {.dtype = DTYPE_F32, .records = 1};

static const struct cli_option options[] = {
    {"dtype", 0, CLI_DTYPE(&generation.dtype), "T", "the element type (default f32)"},
    {"seed", 0, CLI_INDEX(&generation.seed), "N", "random seed (default 0)"},
    {"records", 0, CLI_INDEX(&generation.records), "N", "number of tensors (default 1)"},
    {0},
};

static struct scene_options scene = {
    .cameras = 4,
    .objects = 1,
    .size = {640, 480},
    .diameter = 4,
    .noise = 2,
    .distortion = -0.1,
    .stagger = UNSET,
};

static int parse_size(const struct cli_value *value, const char *text)
{
    struct shape shape;

    if (shape_parse(text, &shape, NULL) < 0 || shape.rank != 2 || !shape.dims[0] || !shape.dims[1])
        return fail_usage("found '%s', expected WxH, such as 640x480", text);
    memcpy(value->target, shape.dims, sizeof scene.size);
    return 0;
}

static const struct cli_option scene_options[] = {
    {"cameras", 0, CLI_COUNT(&scene.cameras), "N", "number of cameras (default 4)"},
    {"objects", 0, CLI_INDEX(&scene.objects), "N", "number of objects (default 1)"},
    {"frames", 0, CLI_COUNT(&scene.frames), "N",
     "number of frames (default 30, or 300 if unsynchronised)"},
    {"size", 0, CLI_CUSTOM(parse_size, scene.size), "WxH", "frame size (default 640x480)"},
    {"diameter", 0, CLI_POSITIVE(&scene.diameter), "PX", "object diameter in pixels (default 4)"},
    {"noise", 0, CLI_NONNEGATIVE(&scene.noise), "S", "standard deviation of the noise (default 2)"},
    {"distortion", 0, CLI_REAL(&scene.distortion), "K1", "radial lens distortion (default -0.1)"},
    {"unsynchronised", 0, CLI_FLAG(&scene.unsynchronised), NULL,
     "vary the cameras' rates, starts and lenses, for vcalib"},
    {"stagger", 0, CLI_NONNEGATIVE(&scene.stagger), "S", "start them over S seconds (default 4)"},
    {"readout", 0, CLI_NONNEGATIVE(&scene.readout), "S",
     "give them a rolling shutter of S seconds"},
    {"seed", 0, CLI_INDEX(&scene.seed), "N", "random seed for paths and noise (default 0)"},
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
    if (generation.pattern == GENERATE_NORMAL && !dtype_is_signed(generation.dtype))
        return fail_usage("normal needs a type with negative values, and %s has none",
                          dtype_name(generation.dtype));
    if (generation.pattern != GENERATE_EYE || shape->rank > 1)
        return 0;
    return shape->rank == 1 ? shape_append(shape, shape->dims[0]) : fail_usage("eye needs a size");
}

static int write_tensors(struct cli_run *run)
{
    return generate(&generation, run->pool, run->output);
}

static int write_scene(struct cli_run *run)
{
    if (run->operand_count != 2)
        return fail_usage("expected scene and a folder");
    if (!scene.unsynchronised && (scene.stagger != UNSET || scene.readout > 0))
        return fail_usage("--stagger and --readout need --unsynchronised");
    if (scene.stagger == UNSET)
        scene.stagger = scene.unsynchronised ? 4 : 0;
    if (scene.frames == 0)
        scene.frames = scene.unsynchronised ? 300 : 30;
    return scene_render(&scene, run->operands[1], run->pool);
}

/* A scene has options of its own, so the kind must be known before they are read. */
static bool asks_for_scene(char **argv)
{
    for (char **word = argv; *word && word[1];) {
        const char *text = *++word;
        bool is_flag = !strcmp(text, "--") || !strcmp(text, "--help") || !strcmp(text, "-h");

        if (text[0] != '-')
            return strcmp(text, "scene") == 0;
        word += !is_flag && (text[1] == '-' ? !strchr(text, '=') : strlen(text) == 2);
    }
    return false;
}

int main(int argc, char **argv)
{
    static const char *const keywords[] = {"zeros",  "ones",  "eye", "uniform",
                                           "normal", "scene", NULL};
    static const struct cli_tool scene_tool = {
        .name = "tgen",
        .synopsis = "scene DIR",
        .summary = "Render videos of small moving objects: cam01.y4m..., cameras.json, truth.csv.",
        .examples = "tgen scene s --cameras 6 --objects 5\n"
                    "vmotion --mode three s/*.y4m | vvoxel --cameras s/cameras.json | vpeaks",
        .options = scene_options,
    };
    static const struct cli_tool tool = {
        .name = "tgen",
        .synopsis = "KIND SHAPE",
        .summary = "Make tensors. KIND is zeros, ones, eye, uniform or normal.\n"
                   "tgen scene DIR renders test videos instead: see tgen scene --help.",
        .examples = "tgen normal 4096x128 --seed 7 -o A.npy\n"
                    "tgen eye 3 --to csv\n"
                    "tgen uniform 480x640 --dtype u8 --records 100 | tinfo",
        .options = options,
        .uses = CLI_WRITES,
        .keywords = keywords,
        .other_options = scene_options,
        .start = read_operands,
    };
    if (asks_for_scene(argv))
        return cli_main(&scene_tool, write_scene, argc, argv);
    return cli_main(&tool, write_tensors, argc, argv);
}
