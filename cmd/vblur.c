/* vblur: smooth each grid or image with a Gaussian. */
#include "cli/cli.h"
#include "op/blur/blur.h"

static double sigma = 1;
static struct blur *blur;

static const struct cli_option options[] = {
    {"sigma", 's', CLI_POSITIVE(&sigma), "S",
     "standard deviation, in voxels or pixels (default 1)"},
    {0},
};

static int start(struct cli_run *run)
{
    blur = blur_new(run->engine, sigma);
    return blur ? 0 : -1;
}

static int smooth(struct cli_run *run, struct source *in)
{
    return blur_record(blur, in, run->output);
}

static void stop(void)
{
    blur_free(blur);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vblur",
        .synopsis = "[FILE]...",
        .summary = "Smooth grids and images with a Gaussian. Sparse ones stay sparse.",
        .examples = "vblur --sigma 1.5 grids.tsr | vpeaks\n"
                    "vblur volume.npy -o smooth.nrrd\n"
                    "vblur --sigma 8 photo.jpg -o soft.png",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES | CLI_MAPS_SOURCES,
        .common_in_help = "skip-bad quality backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_FRAMES,
        .each = smooth,
    };
    return cli_filter(&tool, argc, argv);
}
