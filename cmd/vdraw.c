/* vdraw: draw positions or tracks over the footage. */
#include <string.h>

#include "base/hash.h"
#include "cli/cli.h"
#include "io/cameras.h"
#include "op/draw/draw.h"

static const char *rig_path;
static const char *points_path;
static struct draw_options chosen = {.trail = 30};
static struct named_cameras named_cameras;
static struct rig rig;
static struct points points;
static struct drawer *drawer;
static bool has_unlisted_cameras; /* the input can list its cameras, once it has given a frame */

static int parse_camera(const struct cli_value *value, const char *text)
{
    (void)value;
    return named_cameras_add(&named_cameras, text);
}

static int parse_offset(const struct cli_value *value, const char *text)
{
    (void)value;
    return named_cameras_add_offset(&named_cameras, text);
}

static const struct cli_option options[] = {
    {"points", 0, CLI_TEXT(&points_path), "TABLE", "the table of vpeaks or vtrack"},
    {"cameras", 0, CLI_TEXT(&rig_path), "RIG", "the calibration, for positions in the world"},
    {"mosaic", 0, CLI_FLAG(&chosen.mosaic), NULL, "put all cameras side by side in one video"},
    {"trail", 0, CLI_INDEX(&chosen.trail), "N", "show each track's last N frames (default 30)"},
    {"camera", 0, CLI_CUSTOM(parse_camera, NULL), "NAME=PATH",
     "read a camera; repeat a name to join files"},
    {"offset", 0, CLI_CUSTOM(parse_offset, NULL), "NAME=N",
     "synchronise, by frames or as in 0.25s, as for vmotion"},
    {0},
};

static bool reads_standard_input(const struct cli_run *run)
{
    for (size_t i = 0; i < run->operand_count; i++) {
        if (strcmp(run->operands[i], "-") == 0)
            return true;
    }
    return run->operand_count == 0 && !run->folders.from_list;
}

/* Before any video is encoded in vain. */
static int require_a_camera_of_the_table(const struct cli_run *run)
{
    const struct name_list *names = &points.table.cameras;

    for (size_t i = 0; i < names->count; i++) {
        if (named_cameras_require(&named_cameras, run->operands, run->operand_count,
                                  names->names[i]) == 0)
            return 0;
    }
    return fail("%s: found the camera %s%s, expected one of the footage: name it with --camera "
                "NAME=PATH",
                points_path, names->names[0], names->count > 1 ? " and others" : "");
}

static int load_points(struct cli_run *run)
{
    if (!points_path)
        return fail_usage("expected --points TABLE");
    if (strcmp(points_path, "-") == 0 && reads_standard_input(run))
        return fail_usage("the table and the footage cannot both come from standard input");
    if (points_load(&points, points_path, &run->reading) < 0)
        return -1;
    run->reading.columns = NULL;
    chosen.points = &points;
    if (points_name_cameras(&points))
        return require_a_camera_of_the_table(run);
    if (points.table.dimensions == 2 && rig_path && !points.table.has_cameras)
        return fail("%s: found no column 'z', which --cameras needs: without that option, x and y "
                    "are pixels",
                    points_path);
    if (points.table.dimensions == 3 && !rig_path && points.rows.size > 0)
        return fail_usage("%s has positions in the world, so expected --cameras RIG", points_path);
    return 0;
}

/* A table of pixels needs only the clocks. They leave the frames' own times, and so their sound,
 * unless a mosaic must show one instant. */
static int load_rig(const struct cli_run *run)
{
    if (rig_load(&rig, rig_path, run->reading.table.encoding) < 0)
        return -1;
    chosen.rig = points.table.dimensions == 3 ? &rig : NULL;
    if (!rig_has_clocks(&rig))
        return 0;
    if (named_cameras.offset_count > 0) {
        warning("the rig's clocks are not used, because --offset is given");
        return 0;
    }
    chosen.clocks = &rig;
    chosen.is_retimed = chosen.mosaic && (run->operand_count > 1 || named_cameras.count > 0);
    named_cameras.rig = &rig;
    return 0;
}

static int start(struct cli_run *run)
{
    if (named_cameras_prepend(&named_cameras, &run->operands, &run->operand_count) < 0 ||
        load_points(run) < 0 || (rig_path && load_rig(run) < 0))
        return -1;
    run->settings_hash = hash_number(hash_number(run->settings_hash, points.hash), rig.hash);
    run->folders.writes_cameras = true;
    chosen.is_retimed |= named_cameras.offset_count > 0;
    chosen.background = &run->writing->background;
    chosen.needs_yuv = run->format == &format_y4m;
    chosen.pool = run->pool;
    drawer = drawer_new(&chosen);
    return drawer ? 0 : -1;
}

/* One operand alone is read as any tool reads it, so that it may hold shards. Sound would not
 * follow frames that are moved in time. */
static struct source *open_cameras(struct cli_run *run)
{
    bool is_retimed = named_cameras.count > 0 || named_cameras.offset_count > 0;

    run->reading.ignores_sound |= is_retimed || chosen.mosaic;
    if (run->operand_count <= 1 && !is_retimed)
        return cameras_open(NULL, run->operands, run->operand_count, &run->reading);
    has_unlisted_cameras = true;
    return cameras_open_on_clock(&named_cameras, run->operands, run->operand_count, &run->reading,
                                 chosen.mosaic ? CAMERAS_BY_TIME : CAMERAS_IN_TURN);
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    (void)shard;
    if (chosen.mosaic)
        return fail("found shards, which could give --mosaic different layouts: use tgather first");
    return 0;
}

static int draw_frame(struct cli_run *run, struct source *in)
{
    for (size_t i = 0; has_unlisted_cameras && cameras_name(in, i); i++) {
        if (drawer_expect(drawer, cameras_name(in, i)) < 0)
            return -1;
    }
    if (has_unlisted_cameras && drawer_expect_rate(drawer, cameras_rate(in)) < 0)
        return -1;
    has_unlisted_cameras = false;
    return drawer_frame(drawer, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    return drawer_flush(drawer, shard, run->output);
}

static void stop(void)
{
    drawer_free(drawer);
    points_free(&points);
    rig_free(&rig);
    named_cameras_free(&named_cameras);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vdraw",
        .synopsis = "--points TABLE [SOURCE]...",
        .summary = "Draw positions or tracks over the footage. Each video or folder is a camera.",
        .examples = "vdraw --cameras rig.json --points tracks.csv cam*.mp4 -o 'drawn/{name}.mp4'\n"
                    "vdraw --cameras rig.json --points where.csv --mosaic cam*.mp4 -o all.mp4\n"
                    "vmotion yard.mp4 | vpeaks | vtrack | vdraw --points - yard.mp4 -o seen.mp4",
        .options = options,
        .uses = CLI_READS | CLI_WRITES,
        .common_in_help = "columns images fps codec crf audio",
        .start = start,
        .stop = stop,
        .cuts = CUT_FRAMES,
        .open = open_cameras,
        .mark = mark_shard,
        .each = draw_frame,
        .flush = flush,
    };
    return cli_filter(&tool, argc, argv);
}
