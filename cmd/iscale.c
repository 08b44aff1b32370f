/* iscale: change the size of each image. */
#include "cli/cli.h"
#include "op/scale/scale.h"

static const char *const filters[] = {"nearest", "box", "bilinear", "bicubic", "lanczos", NULL};

static struct scale_options scale = {.filter = FILTER_BICUBIC};
static struct image_filter *filter;

static int parse_extent(const struct cli_value *value, const char *text)
{
    return extent_parse(text, value->target);
}

#define EXTENT(pointer) CLI_TYPED(parse_extent, struct extent, pointer)

static const struct cli_option options[] = {
    {"size", 's', EXTENT(&scale.size), "WxH", "the new size; Wx and xH keep the aspect ratio"},
    {"factor", 0, CLI_POSITIVE(&scale.factor), "F", "multiply width and height by F"},
    {"fit", 0, EXTENT(&scale.fit), "WxH", "shrink to fit within WxH, but never enlarge"},
    {"fill", 0, EXTENT(&scale.fill), "WxH", "scale to cover WxH, then crop to the centre"},
    {"filter", 0, CLI_CHOICE(&scale.filter, filters), "NAME",
     "nearest, box, bilinear, bicubic (default) or lanczos"},
    {0},
};

static bool is_given(struct extent extent)
{
    return extent.width > 0 || extent.height > 0;
}

static int start(struct cli_run *run)
{
    if (is_given(scale.size) + is_given(scale.fit) + is_given(scale.fill) + (scale.factor > 0) != 1)
        return fail_usage("expected exactly one of --size, --factor, --fit and --fill");
    if (is_given(scale.fill) && (scale.fill.width == 0 || scale.fill.height == 0))
        return fail_usage("--fill: found one side, expected WxH");
    filter = scale_new(run->engine, &scale);
    return filter ? 0 : -1;
}

static int scale_records(struct cli_run *run, struct source *in)
{
    return image_filter_run(filter, in, run->output);
}

static void stop(void)
{
    image_filter_free(filter);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "iscale",
        .synopsis = "[FILE]...",
        .summary = "Scale images and video, sampling as Pillow does. Planar YUV stays planar.",
        .examples = "iscale --size 1280x720 --filter lanczos clip.mp4 -o small.mp4\n"
                    "iscale --fit 512x512 photos -o 'thumbs/{name}.jpg'\n"
                    "iscale --fill 224x224 photos | icolor --pixfmt rgb -o batch.npy",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES,
        .common_in_help = "skip-bad fps codec crf quality backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_FRAMES,
        .each = scale_records,
    };
    return cli_filter(&tool, argc, argv);
}
