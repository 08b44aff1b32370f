/* vvoxel: project motion images into a voxel grid. */
#include <math.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "cli/message.h"
#include "op/voxel/voxel.h"

#define UNSET (-1.0)
#define DEFAULT_MIN_VALUE 0.001

static const char *const methods[] = {"views", "rays", NULL};
static bool has_rig;
static struct voxel_options chosen = {
    .slack = UNSET, .min_value = UNSET, .attenuation = UNSET, .note = message_note};
static struct voxelizer *voxelizer;

static int parse_box(const struct cli_value *value, const char *text)
{
    struct box *box = value->target;
    double ends[6];

    if (!text_to_doubles(text, ":,:,:", ends))
        return fail_usage("found '%s', expected X0:X1,Y0:Y1,Z0:Z1", text);
    for (size_t axis = 0; axis < 3; axis++) {
        box->low.at[axis] = ends[2 * axis];
        box->high.at[axis] = ends[2 * axis + 1];
        if (box->low.at[axis] >= box->high.at[axis])
            return fail_usage("found '%s', expected each range to rise", text);
    }
    chosen.grid.has_box = true;
    return 0;
}

static int parse_center(const struct cli_value *value, const char *text)
{
    if (!text_to_doubles(text, ",,", ((struct vector *)value->target)->at))
        return fail_usage("found '%s', expected X,Y,Z", text);
    chosen.grid.has_center = true;
    return 0;
}

/* A calibration enters the fingerprint by its contents, since its path may differ between hosts. */
static int parse_rig(const struct cli_value *value, const char *text)
{
    chosen.rig = text;
    return cli_parse_flag(value, NULL);
}

static const struct cli_option options[] = {
    {"cameras", 0, CLI_TYPED(parse_rig, bool, &has_rig), "FILE", "the calibration of the cameras"},
    {"voxel", 0, CLI_POSITIVE(&chosen.grid.voxel), "SIZE",
     "voxel edge, in the rig's units (default: automatic)"},
    {"box", 0, CLI_TYPED(parse_box, struct box, &chosen.grid.box), "X0:X1,Y0:Y1,Z0:Z1",
     "the region (default: where the views overlap)"},
    {"grid", 0, CLI_COUNT(&chosen.grid.side), "N", "use a cube of NxNxN voxels instead of --box"},
    {"center", 0, CLI_TYPED(parse_center, struct vector, &chosen.grid.center), "X,Y,Z",
     "the centre of that cube (default 0,0,0)"},
    {"method", 0, CLI_CHOICE(&chosen.method, methods), "NAME",
     "views (default): intersect views; rays: cast rays"},
    {"accumulate", 0, CLI_FLAG(&chosen.accumulate), NULL,
     "write one grid, the sum over all frames"},
    {"min-views", 0, CLI_COUNT(&chosen.min_views), "K",
     "views: cameras that must agree (default: automatic)"},
    {"slack", 0, CLI_NONNEGATIVE(&chosen.slack), "PX",
     "views: calibration error to allow (default: automatic)"},
    {"min-value", 0, CLI_NONNEGATIVE(&chosen.min_value), "V",
     "rays: skip pixels up to V (default 0.001)"},
    {"attenuation", 0, CLI_NONNEGATIVE(&chosen.attenuation), "A",
     "rays: divide by 1 + A * distance (default 0)"},
    {0},
};

static int load_rig(struct cli_run *run)
{
    if (!has_rig)
        return fail_usage("expected --cameras FILE");
    if (chosen.method == VOXEL_RAYS && (chosen.min_views > 0 || chosen.slack != UNSET))
        return fail_usage("--min-views and --slack need --method views");
    if (chosen.method == VOXEL_VIEWS && (chosen.min_value != UNSET || chosen.attenuation != UNSET))
        return fail_usage("--min-value and --attenuation need --method rays");
    chosen.min_value = chosen.min_value == UNSET ? DEFAULT_MIN_VALUE : chosen.min_value;
    chosen.attenuation = fmax(chosen.attenuation, 0);
    chosen.encoding = run->reading.table.encoding;
    voxelizer = voxelizer_new(run->engine, &chosen);
    if (!voxelizer)
        return -1;
    run->settings_hash = hash_number(run->settings_hash, voxelizer_hash(voxelizer));
    return 0;
}

static int take_image(struct cli_run *run, struct source *in)
{
    return voxelizer_image(voxelizer, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    return voxelizer_flush(voxelizer, shard != NULL, run->output);
}

static void free_rig(void)
{
    voxelizer_free(voxelizer);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vvoxel",
        .synopsis = "--cameras FILE [FILE]...",
        .summary = "Turn each frame's motion images into a grid [X,Y,Z], high where cameras agree.",
        .examples =
            "vmotion cam*.mp4 | vvoxel --cameras rig.json | vpeaks\n"
            "vvoxel --cameras rig.json --box -2:0,-1.2:1,0:2 --voxel 0.02 --min-views 4 "
            "motion.tsr -o grids.tsr\n"
            "vmotion metadata.json | vvoxel --cameras metadata.json --method rays --accumulate "
            "--grid 500 --voxel 6 --center 0,0,500 -o grid.bin",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES,
        .common_in_help = "backend device explain",
        .start = load_rig,
        .stop = free_rig,
        .cuts = CUT_FRAMES,
        .each = take_image,
        .flush = flush,
    };
    return cli_filter(&tool, argc, argv);
}
