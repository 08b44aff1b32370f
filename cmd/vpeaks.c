/* vpeaks: list the objects in each grid. */
#include "cli/cli.h"
#include "op/voxel/peaks.h"

static struct peaks peaks;

static const struct cli_option options[] = {
    {"top", 0, CLI_COUNT(&peaks.top), "N", "list at most N objects per grid (default: all)"},
    {"min-score", 0, CLI_NONNEGATIVE(&peaks.min_score), "S", "omit objects that score below S"},
    {0},
};

static int list_objects(struct cli_run *run, struct source *in)
{
    return peaks_grid(&peaks, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    return peaks_flush(&peaks, shard, run->output);
}

static void stop(void)
{
    peaks_free(&peaks);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vpeaks",
        .synopsis = "[FILE]...",
        .summary = "List each grid's objects as CSV, strongest first:\n"
                   "frame,time,x,y,z,score,voxels.",
        .examples =
            "vmotion cam*.mp4 | vvoxel --cameras rig.json --voxel 0.02 | vpeaks > where.csv\n"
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
