/* vtrack: link detections into trajectories. */
#include <strings.h>

#include "cli/filter.h"
#include "op/track/track.h"

static const char *const axes[] = {"x", "y", "z", "-x", "-y", "-z", NULL};

static struct track_options track = {{.limits.max_gap = 15, .min_length = 5}, .up = UP_Z};
static struct tracker *tracker;

static const struct cli_option options[] = {
    {"smooth", 0, CLI_FLAG(&track.settings.smooth), NULL,
     "smooth the positions, add velocities and fill short gaps"},
    {"max-speed", 0, CLI_POSITIVE(&track.settings.limits.max_speed), "V",
     "highest speed of an object, in world units per second"},
    {"max-gap", 0, CLI_INDEX(&track.settings.limits.max_gap), "N",
     "a track may miss N frames in a row (default 15)"},
    {"min-length", 0, CLI_INDEX(&track.settings.min_length), "N",
     "omit tracks of fewer than N detections (default 5)"},
    {"plot", 0, CLI_TEXT(&track.plot), "FILE.svg", "also plot the tracks"},
    {"up", 0, CLI_CHOICE(&track.up, axes), "AXIS",
     "the plot's up axis: x, y, z (default), -x, -y or -z"},
    {0},
};

static int start(struct cli_run *run)
{
    if (track.plot && strcasecmp(path_extension(track.plot), "svg") != 0)
        return fail_usage("--plot: found '%s', expected a name that ends in .svg", track.plot);
    track.settings.pool = run->pool;
    tracker = tracker_new(&track, &run->reading);
    return tracker ? 0 : -1;
}

static int link_rows(struct cli_run *run, struct source *in)
{
    return tracker_read(tracker, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    (void)shard;
    return tracker_finish(tracker, run->output);
}

static void stop(void)
{
    tracker_free(tracker);
}

static const struct cli_tool tool = {
    .name = "vtrack",
    .synopsis = "[FILE]...",
    .summary = "Link detections from vpeaks into trajectories, as CSV: track,frame,time,x,y,z.\n"
               "Detections in images are linked for each camera: track,frame,time,camera,x,y.",
    .examples = "vpeaks grids.tsr | vtrack --plot tracks.svg > tracks.csv\n"
                "vmotion yard.mp4 | vpeaks | vtrack --smooth > tracks.csv\n"
                "vtrack --max-speed 12 --max-gap 30 --min-length 20 where.csv -o tracks.csv\n"
                "vtrack --up -y --plot tracks.svg where.csv -o tracks.npy",
    .options = options,
    .uses = CLI_READS | CLI_WRITES | CLI_WRITES_CSV,
    .common_in_help = "columns delimiter",
    .start = start,
    .stop = stop,
    .each = link_rows,
    .flush = flush,
};

/* The table is finished here, so that a failure to write it leaves the old plot. */
static int link_all(struct cli_run *run)
{
    if (filter_run(&tool, run) < 0 || sink_finish(run->output) < 0)
        return -1;
    sink_free(run->output);
    run->output = NULL;
    return tracker_commit(tracker);
}

int main(int argc, char **argv)
{
    return cli_main(&tool, link_all, argc, argv);
}
