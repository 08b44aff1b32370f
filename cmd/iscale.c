/* iscale: change the size of each image. */
#include "cli/cli.h"
#include "op/scale/scale.h"

static const char *const filters[] = {"nearest", "box", "bilinear", "bicubic", "lanczos", NULL};

static struct scale_options scale = {.filter = FILTER_BICUBIC};
static bool full_decode;
static struct shrink_request shrink;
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
    {"short-side", 0, CLI_COUNT(&scale.short_side), "N",
     "scale the shorter side to N, keeping the aspect ratio"},
    {"crop", 0, EXTENT(&scale.crop), "WxH",
     "then keep the centre WxH, padded with black if need be"},
    {"filter", 0, CLI_CHOICE(&scale.filter, filters), "NAME",
     "nearest, box, bilinear, bicubic (default) or lanczos"},
    {"full-decode", 0, CLI_FLAG(&full_decode), NULL, "never scale a JPEG while decoding it"},
    {0},
};

static bool is_given(struct extent extent)
{
    return extent.width > 0 || extent.height > 0;
}

static int require_both_sides(const char *option, struct extent extent)
{
    if (is_given(extent) && (extent.width == 0 || extent.height == 0))
        return fail_usage("%s: found one side, expected WxH", option);
    return 0;
}

static int start(struct cli_run *run)
{
    int sizes = is_given(scale.size) + is_given(scale.fit) + is_given(scale.fill) +
                (scale.factor > 0) + (scale.short_side > 0);

    if (sizes > 1 || (sizes == 0 && !is_given(scale.crop)))
        return fail_usage("expected exactly one of --size, --factor, --fit, --fill and "
                          "--short-side, or only --crop");
    if (require_both_sides("--fill", scale.fill) < 0 ||
        require_both_sides("--crop", scale.crop) < 0)
        return -1;
    shrink = scale_shrink_request(run->engine, &scale);
    run->reading.shrink = full_decode ? NULL : &shrink;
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
        .examples =
            "iscale --size 1280x720 --filter lanczos clip.mp4 -o small.mp4\n"
            "iscale -r --fit 512x512 photos -o 'thumbs/{dir}/{name}.jpg'\n"
            "iscale --short-side 256 --crop 224x224 photos | icolor --pixfmt rgb -o batch.npy",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES | CLI_MAPS_SOURCES,
        .common_in_help =
            "recursive files-from null update manifest skip-bad fps codec crf quality "
            "audio background backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_FRAMES,
        .each = scale_records,
    };
    return cli_filter(&tool, argc, argv);
}
