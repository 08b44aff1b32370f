/* vtriangulate: positions in the world from points in the images of several cameras. */
#include "cli/cli.h"
#include "op/triangulate/triangulate.h"

static const char *rig_path;
static double rate;
static struct rig rig;

static const struct cli_option options[] = {
    {"cameras", 0, CLI_TEXT(&rig_path), "RIG", "the calibration, with any clocks"},
    {"rate", 0, CLI_POSITIVE(&rate), "FPS", "frames a second, where neither table nor rig says"},
    {0},
};

static int start(struct cli_run *run)
{
    if (!rig_path)
        return fail_usage("expected --cameras RIG");
    return rig_load(&rig, rig_path, run->reading.table.encoding);
}

static void stop(void)
{
    rig_free(&rig);
}

static int triangulate_operands(struct cli_run *run)
{
    struct image_tracks tracks = {0};
    int status = image_tracks_read(&tracks, run->operands, run->operand_count, &run->reading,
                                   pool_threads(run->pool));

    if (status == 0)
        status = triangulate_tracks(&tracks, &rig, rate, run->output);
    image_tracks_free(&tracks);
    return status;
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vtriangulate",
        .synopsis = "--cameras RIG [TABLE]...",
        .summary = "Triangulate points in the images of several cameras, as CSV:\n"
                   "time,x,y,z,views,error. Each table is named after its camera.",
        .examples = "vtriangulate --cameras rig.json cam*.csv > path.csv\n"
                    "vtriangulate --cameras rig.json cam*.csv | vtrack --plot tracks.svg",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_WRITES_CSV,
        .common_in_help = "columns delimiter",
        .start = start,
        .stop = stop,
    };
    return cli_main(&tool, triangulate_operands, argc, argv);
}
