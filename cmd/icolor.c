/* icolor: change the pixel format or the colour space of each image, or draw arrays with a colour
 * map. */
#include "cli/cli.h"
#include "op/color/color.h"

static const char *const usual_formats[] = {"gray",    "rgb",     "rgba",    "bgr",  "bgra",
                                            "yuv420p", "yuv422p", "yuv444p", "nv12", NULL};
static const char *const matrices[] = {"auto", "601", "709", "2020", NULL};
static const char *const ranges[] = {"auto", "limited", "full", NULL};
static const char *const sitings[] = {"auto", "center", "left", "topleft", NULL};
static const char *const chromas[] = {"bilinear", "nearest", NULL};
static const char *const colormaps[] = {"none", "viridis", "gray", NULL};

static struct color_options color;
static unsigned chroma;
static struct colorer *colorer;

static int parse_format(const struct cli_value *value, const char *text)
{
    return sample_format_parse(text, value->target);
}

static int parse_limits(const struct cli_value *value, const char *text)
{
    double ends[2];

    if (!text_to_doubles(text, ":", ends) || ends[0] == ends[1])
        return fail_usage("found '%s', expected two different numbers such as -1:1", text);
    *(struct limits *)value->target = (struct limits){ends[0], ends[1]};
    return 0;
}

static const struct cli_option options[] = {
    {"pixfmt", 0, CLI_OFFERING(parse_format, &color.format, .choices = usual_formats), "NAME",
     "gray, rgb, rgba, bgr, yuv420p, nv12 and others"},
    {"srgb", 0, CLI_FLAG(&color.to_srgb), NULL, "convert the colours to sRGB, and tone-map HDR"},
    {"matrix", 0, CLI_CHOICE(&color.matrix, matrices), "M", "YUV matrix: 601, 709 or 2020"},
    {"range", 0, CLI_CHOICE(&color.range, ranges), "R", "YUV range: limited or full"},
    {"siting", 0, CLI_CHOICE(&color.siting, sitings), "S",
     "YUV chroma position: center, left or topleft"},
    {"from-matrix", 0, CLI_CHOICE(&color.from_matrix, matrices), "M",
     "the input's matrix, when converting YUV to YUV"},
    {"from-range", 0, CLI_CHOICE(&color.from_range, ranges), "R",
     "the input's range, when converting YUV to YUV"},
    {"chroma", 0, CLI_CHOICE(&chroma, chromas), "MODE",
     "chroma upsampling: bilinear (default) or nearest"},
    {"colormap", 0, CLI_CHOICE(&color.colormap, colormaps), "NAME",
     "draw 2-D arrays with a colour map: viridis or gray"},
    {"limits", 0, CLI_TYPED(parse_limits, struct limits, &color.limits), "LO:HI",
     "range of the colour map (default: each array's range)"},
    {0},
};

static int start(struct cli_run *run)
{
    if (!color.format.pixfmt && !color.to_srgb && !color.colormap)
        return fail_usage("expected --pixfmt or --colormap, or --srgb");
    if (color.limits.low != color.limits.high && !color.colormap)
        return fail_usage("found --limits, expected --colormap with it");
    color.nearest_chroma = chroma != 0;
    color.background = run->writing->background;
    colorer = colorer_new(run->engine, &color);
    return colorer ? 0 : -1;
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return colorer_mark(colorer, shard);
}

static int convert_records(struct cli_run *run, struct source *in)
{
    return colorer_run(colorer, in, run->output);
}

static void stop(void)
{
    colorer_free(colorer);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "icolor",
        .synopsis = "[FILE]...",
        .summary = "Convert images and video between pixel formats, or draw arrays in colour.",
        .examples = "icolor --pixfmt rgb clip.mp4 -o 'frames/%05d.png'\n"
                    "icolor --pixfmt yuv420p --matrix 709 frames -o clip.y4m\n"
                    "icolor --srgb --pixfmt rgb photos -o photos.npy\n"
                    "icolor --colormap viridis field.npy -o field.png",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES | CLI_MAPS_SOURCES,
        .common_in_help = "recursive files-from null update manifest audio background skip-bad fps "
                          "codec crf quality backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_ANY,
        .mark = mark_shard,
        .each = convert_records,
    };
    return cli_filter(&tool, argc, argv);
}
