/* vpeaks: list the objects in each grid or motion image. */
#include "cli/cli.h"
#include "op/peaks/image_peaks.h"
#include "op/peaks/peaks.h"

static struct peaks peaks;
static struct image_peaks image_peaks;

static const struct cli_option options[] = {
    {"top", 0, CLI_COUNT(&peaks.top), "N",
     "list at most N objects per grid or image (default: all)"},
    {"min-score", 0, CLI_NONNEGATIVE(&peaks.min_score), "S", "omit objects that score below S"},
    {"errors", 0, CLI_FLAG(&peaks.errors), NULL,
     "add views, error, and each camera's NAME_x, NAME_y"},
    {0},
};

static int list_objects(struct cli_run *run, struct source *in)
{
    if (!image_peaks_takes(&in->record))
        return peaks_grid(&peaks, in, run->output);
    if (peaks.errors)
        return fail_usage("--errors needs grids from vvoxel, and found an image");
    image_peaks.top = peaks.top;
    image_peaks.min_score = peaks.min_score;
    return image_peaks_list(&image_peaks, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    bool had_images = image_peaks.images > 0;

    image_peaks.images = 0;
    return had_images ? 0 : peaks_flush(&peaks, shard, run->output);
}

static void stop(void)
{
    peaks_free(&peaks);
    image_peaks_free(&image_peaks);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vpeaks",
        .synopsis = "[FILE]...",
        .summary = "List each grid's objects as CSV, strongest first:\n"
                   "frame,time,x,y,z,score,voxels. For motion images the columns are\n"
                   "frame,time,camera,x,y,score,pixels.",
        .examples = "vmotion cam*.mp4 | vvoxel --cameras rig.json | vpeaks --errors > where.csv\n"
                    "vmotion yard.mp4 | vpeaks > objects.csv\n"
                    "vpeaks --top 1 grids.tsr -o strongest.npy\n"
                    "tshard --frames 50 grids.tsr | vpeaks | tgather -o where.csv",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_WRITES_CSV,
        .stop = stop,
        .cuts = CUT_FRAMES,
        .each = list_objects,
        .flush = flush,
    };
    return cli_filter(&tool, argc, argv);
}
