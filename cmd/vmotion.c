/* vmotion: keep the pixels that change in the frames of each camera. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "io/cameras.h"
#include "op/motion/motion.h"

enum {
    DEFAULT_WINDOW = 25,
    MAX_OFFSET = 1 << 30
};

static const char *const modes[] = {"diff", "three", "background", NULL};
static struct motion_options chosen = {.threshold = MOTION_AUTO_THRESHOLD};
static struct buffer settings; /* of struct motion_setting */
static struct named_cameras named_cameras;
static struct motion *motion;

static int parse_threshold(const struct cli_value *value, const char *text)
{
    chosen.threshold = MOTION_AUTO_THRESHOLD;
    if (strcmp(text, "auto") != 0 && cli_parse_nonnegative(value, text) < 0)
        return fail_usage("found '%s', expected auto or a number from 0 up", text);
    return 0;
}

/* Reads NAME=VALUE. The caller frees the name. */
static char *split(const char *text, const char **value)
{
    size_t length = strcspn(text, "=");

    if (length == 0 || !text[length] || !text[length + 1]) {
        error_set(ERROR_USAGE, "found '%s', expected a camera's name, '=' and a value", text);
        return NULL;
    }
    *value = text + length + 1;

    char *name = duplicate(text);
    if (name)
        name[length] = '\0';
    return name;
}

static struct motion_setting *setting_named(const char *text, const char **value)
{
    struct motion_setting fresh = {.camera = split(text, value)};
    struct motion_setting *all = (void *)settings.data;
    size_t index = 0;

    if (!fresh.camera)
        return NULL;
    while (index < chosen.setting_count && strcmp(all[index].camera, fresh.camera) != 0)
        index++;
    if (index < chosen.setting_count || buffer_append(&settings, &fresh, sizeof fresh) < 0)
        free(fresh.camera);
    chosen.setting_count = settings.size / sizeof fresh;
    chosen.settings = all = (void *)settings.data;
    return index < chosen.setting_count ? &all[index] : NULL;
}

static int parse_offset(const struct cli_value *value, const char *text)
{
    struct motion_setting *setting = setting_named(text, &text);

    (void)value;
    if (!setting)
        return -1;
    if (!text_to_i64(text, &setting->offset) || setting->offset > MAX_OFFSET ||
        setting->offset < -MAX_OFFSET)
        return fail_usage("found '%s', expected a whole number of frames", text);
    return 0;
}

static int parse_mask(const struct cli_value *value, const char *text)
{
    struct motion_setting *setting = setting_named(text, &text);

    (void)value;
    if (!setting)
        return -1;
    setting->mask = text;
    return 0;
}

static int parse_camera(const struct cli_value *value, const char *text)
{
    char *name = split(text, &text);
    int status = name ? named_cameras_add(&named_cameras, name, text) : -1;

    (void)value;
    free(name);
    return status;
}

static const struct cli_option options[] = {
    {"mode", 0, CLI_CHOICE(&chosen.mode, modes), "MODE", "diff (default), three or background"},
    {"threshold", 0, CLI_TYPED(parse_threshold, double, &chosen.threshold), "N|auto",
     "ignore differences up to N (default: from the noise)"},
    {"window", 0, CLI_COUNT(&chosen.window), "N",
     "number of frames in the background (default 25)"},
    {"camera", 0, CLI_CUSTOM(parse_camera, NULL), "NAME=PATH",
     "read a camera; repeat a name to join files"},
    {"offset", 0, CLI_CUSTOM(parse_offset, NULL), "NAME=N",
     "synchronise: count this camera's frame N as frame 0"},
    {"mask", 0, CLI_CUSTOM(parse_mask, NULL), "NAME=FILE",
     "ignore the camera's pixels that are black in FILE"},
    {0},
};

static int start(struct cli_run *run)
{
    if (chosen.window > 0 && chosen.mode != MOTION_BACKGROUND)
        return fail_usage("--window needs --mode background");
    if (chosen.window > MOTION_MAX_WINDOW)
        return fail_usage("--window is at most %d", MOTION_MAX_WINDOW);
    if (chosen.window == 0)
        chosen.window = DEFAULT_WINDOW;
    if (named_cameras_prepend(&named_cameras, &run->operands, &run->operand_count) < 0)
        return -1;
    for (size_t i = 0; i < chosen.setting_count; i++) {
        if (!cameras_may_include(&named_cameras, run->operands, run->operand_count,
                                 chosen.settings[i].camera))
            return motion_refuse_setting(&chosen.settings[i]);
    }
    motion = motion_new(run->engine, &chosen);
    return motion ? 0 : -1;
}

static struct source *open_cameras(struct cli_run *run)
{
    run->reading.ignores_sound = true;
    return cameras_open(&named_cameras, run->operands, run->operand_count, &run->reading);
}

static int mark_shard(struct cli_run *run, struct shard *shard)
{
    (void)run;
    return motion_mark(motion, shard);
}

static int take_frame(struct cli_run *run, struct source *in)
{
    return motion_frame(motion, in, run->output);
}

static int flush(struct cli_run *run, const struct shard *shard)
{
    return motion_flush(motion, shard, run->output);
}

static void stop(void)
{
    motion_free(motion);
    named_cameras_free(&named_cameras);
    for (size_t i = 0; i < chosen.setting_count; i++)
        free(chosen.settings[i].camera);
    buffer_free(&settings);
}

int main(int argc, char **argv)
{
    static const struct cli_tool tool = {
        .name = "vmotion",
        .synopsis = "[SOURCE]...",
        .summary = "Keep the pixels that change between frames. Each video or folder is a camera.",
        .examples = "vmotion cam*.mp4 | vvoxel --cameras rig.json --voxel 0.02 | vpeaks\n"
                    "vmotion --mode three --camera left=a.mp4 --camera right=b.mp4 "
                    "--offset right=12 -o motion.tsr\n"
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
