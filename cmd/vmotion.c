/* vmotion: keep the pixels that change in the frames of each camera. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "io/cameras.h"
#include "op/motion/motion.h"

static const char *const modes[] = {"diff", "three", "background", "centered", NULL};
static struct named_cameras named_cameras;
static struct buffer masks; /* of struct motion_mask */
static struct motion_options chosen = {MOTION_CENTERED, MOTION_AUTO_THRESHOLD,
                                       .cameras = &named_cameras};
static const char *rig_path;
static struct rig rig;
static struct motion *motion;

static int parse_threshold(const struct cli_value *value, const char *text)
{
    chosen.threshold = MOTION_AUTO_THRESHOLD;
    if (strcmp(text, "auto") != 0 && cli_parse_nonnegative(value, text) < 0)
        return fail_usage("found '%s', expected auto or a number from 0 up", text);
    return 0;
}

static int parse_offset(const struct cli_value *value, const char *text)
{
    (void)value;
    return named_cameras_add_offset(&named_cameras, text);
}

static int parse_mask(const struct cli_value *value, const char *text)
{
    struct motion_mask mask = {0};

    (void)value;
    mask.camera = camera_option_split(text, &mask.path);
    if (!mask.camera || buffer_append(&masks, &mask, sizeof mask) < 0) {
        free(mask.camera);
        return -1;
    }
    chosen.masks = (const void *)masks.data;
    chosen.mask_count++;
    return 0;
}

static int parse_camera(const struct cli_value *value, const char *text)
{
    (void)value;
    return named_cameras_add(&named_cameras, text);
}

/* Its path stays out of the fingerprint, since that may differ between hosts. */
static int parse_rig(const struct cli_value *value, const char *text)
{
    (void)value;
    rig_path = text;
    return 0;
}

static const struct cli_option options[] = {
    {"mode", 0, CLI_CHOICE(&chosen.mode, modes), "MODE",
     "centered (default), diff, three or background"},
    {"threshold", 0, CLI_TYPED(parse_threshold, double, &chosen.threshold), "N|auto",
     "ignore differences up to N (default: from the noise)"},
    {"window", 0, CLI_COUNT(&chosen.window), "N", "frames that the background spans (default 40)"},
    {"camera", 0, CLI_CUSTOM(parse_camera, NULL), "NAME=PATH",
     "read a camera; repeat a name to join files"},
    {"cameras", 0, CLI_CUSTOM(parse_rig, NULL), "RIG",
     "synchronise by the clocks of this calibration"},
    {"offset", 0, CLI_CUSTOM(parse_offset, NULL), "NAME=N[s]",
     "count this camera's frame or second N as 0"},
    {"mask", 0, CLI_CUSTOM(parse_mask, NULL), "NAME=FILE",
     "ignore the camera's pixels that are black in FILE"},
    {0},
};

static int load_clocks(const struct cli_run *run)
{
    if (rig_load(&rig, rig_path, run->reading.table.encoding) < 0)
        return -1;
    if (!rig_has_clocks(&rig))
        return 0;
    if (named_cameras.offset_count > 0)
        return fail_usage("found --offset and the clocks of %s, expected one of them: to "
                          "synchronise by hand, leave out --cameras",
                          rig_path);
    named_cameras.rig = &rig;
    return 0;
}

static int start(struct cli_run *run)
{
    if (chosen.window > 0 && (chosen.mode == MOTION_DIFF || chosen.mode == MOTION_THREE))
        return fail_usage("--window needs --mode background or centered");
    if (chosen.window > MOTION_MAX_WINDOW)
        return fail_usage("--window is at most %d", MOTION_MAX_WINDOW);
    if ((rig_path && load_clocks(run) < 0) ||
        named_cameras_prepend(&named_cameras, &run->operands, &run->operand_count) < 0)
        return -1;
    for (size_t i = 0; i < chosen.mask_count; i++) {
        if (named_cameras_require(&named_cameras, run->operands, run->operand_count,
                                  chosen.masks[i].camera) < 0)
            return -1;
    }
    motion = motion_new(run->engine, &chosen);
    return motion ? 0 : -1;
}

static struct source *open_cameras(struct cli_run *run)
{
    run->reading.ignores_sound = true;
    run->reading.ignores_chroma = true;
    return cameras_open(&named_cameras, run->operands, run->operand_count, &run->reading);
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return motion_mark(motion, shard);
}

static int take_frame(struct cli_run *run, struct source *in)
{
    const struct motion_output out = motion_output_to(run->output);

    return motion_frame(motion, in, &out);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    const struct motion_output out = motion_output_to(run->output);

    return motion_flush(motion, shard, &out);
}

static void stop(void)
{
    motion_free(motion);
    rig_free(&rig);
    named_cameras_free(&named_cameras);
    for (size_t i = 0; i < chosen.mask_count; i++)
        free(chosen.masks[i].camera);
    buffer_free(&masks);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vmotion",
        .synopsis = "[SOURCE]...",
        .summary = "Keep the pixels of what moves. Each video or folder is a camera.",
        .examples = "vmotion --cameras rig.json cam*.mp4 | vvoxel --cameras rig.json | vpeaks\n"
                    "vmotion --camera left=a.mp4 --camera right=b.mp4 "
                    "--offset right=0.4s -o motion.tsr\n"
                    "vmotion --mask yard=trees.png yard.mp4 -o 'motion/%05d.png'",
        .options = options,
        .uses = CLI_READS | CLI_WRITES | CLI_COMPUTES,
        .common_in_help = "skip-bad images backend device explain",
        .start = start,
        .stop = stop,
        .cuts = CUT_FRAMES,
        .open = open_cameras,
        .mark = mark_shard,
        .each = take_frame,
        .flush = flush,
    };
    return cli_filter(&tool, argc, argv);
}
