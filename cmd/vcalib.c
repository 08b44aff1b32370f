/* vcalib: calibrate and synchronise cameras from what they saw move. */
#include <stdlib.h>
#include <strings.h>

#include "cli/cli.h"
#include "cli/message.h"
#include "io/outfile.h"
#include "op/calib/calib.h"
#include "op/calib/plot.h"
#include "op/calib/report.h"

static const char *lenses_path;
static const char *cameras_path;
static const char *output_path;
static const char *plot_path;
static struct calib_options settings;
static struct world_request request;

static struct rig known;
static struct rig rig;
static struct image_tracks tracks;
static struct calib_result result;
static struct outfile *output;
static struct plot *plot;

static int parse_size(const struct cli_value *value, const char *text)
{
    size_t *size = value->target;
    double sides[2];

    if (!text_to_doubles(text, "x", sides) || !camera_is_side(sides[0]) ||
        !camera_is_side(sides[1]))
        return fail("found '%s', expected a size such as 1920x1080", text);
    size[0] = (size_t)sides[0];
    size[1] = (size_t)sides[1];
    return 0;
}

static int parse_distance(const struct cli_value *value, const char *text)
{
    return world_request_add_distance(value->target, text);
}

static int parse_position(const struct cli_value *value, const char *text)
{
    return world_request_add_position(value->target, text);
}

static const struct cli_option options[] = {
    {"output", 'o', CLI_TEXT(&output_path), "RIG",
     "write the rig here: .json, or .toml for anipose"},
    {"lenses", 0, CLI_TEXT(&lenses_path), "FILE", "what is known of each lens"},
    {"cameras", 0, CLI_TEXT(&cameras_path), "FILE", "refine this rig, and keep its world"},
    {"distance", 0, CLI_CUSTOM(parse_distance, &request), "A,B=METRES",
     "take the unit from the distance between two cameras"},
    {"position", 0, CLI_CUSTOM(parse_position, &request), "NAME=X,Y,Z",
     "take the world from the positions of three or more cameras"},
    {"gravity", 0, CLI_FLAG(&request.gravity), NULL, "take the unit from a thrown object"},
    {"plot", 0, CLI_TEXT(&plot_path), "FILE.svg", "also plot the cameras and the paths"},
    {"size", 0, CLI_CUSTOM(parse_size, settings.size), "WxH", "the size of the images of tables"},
    {"rate", 0, CLI_POSITIVE(&settings.frame_rate), "FPS",
     "the frame rate of sources without times"},
    {0},
};

static bool has_extension(const char *path, const char *extension)
{
    return path && strcasecmp(path_extension(path), extension) == 0;
}

static int check_options(void)
{
    if (lenses_path && cameras_path)
        return fail_usage("found --lenses and --cameras, expected one: a rig has its lenses");
    if (cameras_path && world_request_has_unit(&request))
        return fail_usage("--cameras keeps the rig's world, so it takes no --distance, --position "
                          "or --gravity");
    if (plot_path && !has_extension(plot_path, "svg"))
        return fail_usage("--plot: found '%s', expected a name that ends in .svg", plot_path);
    if (output_path && *path_extension(output_path) && !has_extension(output_path, "json") &&
        !has_extension(output_path, "toml"))
        return fail_usage("-o: found '%s', expected a name that ends in .json or .toml",
                          output_path);
    return world_request_check(&request);
}

static int start(struct cli_run *run)
{
    const char *encoding = run->reading.table.encoding;

    if (check_options() < 0 ||
        (lenses_path && rig_load_lenses(&known, lenses_path, encoding) < 0) ||
        (cameras_path && rig_load(&known, cameras_path, encoding) < 0))
        return -1;
    settings.known = lenses_path || cameras_path ? &known : NULL;
    output = outfile_open(output_path);
    return !output || (plot_path && !(plot = plot_open(plot_path, UP_Z))) ? -1 : 0;
}

static int check_names(void)
{
    const char *names[CALIB_MAX_CAMERAS];
    size_t count = 0;

    for (; count < tracks.count && count < CALIB_MAX_CAMERAS; count++)
        names[count] = tracks.cameras[count].name;
    return world_request_check_names(&request, names, count);
}

static void report(void)
{
    const struct scene *scene = &result.scene;

    message_note(report_header(scene, cameras_path != NULL).text);
    for (size_t i = 0; i < scene->camera_count; i++) {
        const struct camera *before = cameras_path ? rig_first(&known, result.members[i]) : NULL;

        message_note(report_row(scene, i, before).text);
    }
    if (result.lenses_changed)
        message_note("the given lenses were adjusted, because the footage fits clearly better so");
    if (result.rate_is_assumed)
        warning("no source has times, so the first is taken to have %g frames a second: give its "
                "rate with --rate",
                CALIB_ASSUMED_RATE);
}

static int place_world(struct world *world)
{
    if (world_place(&result.scene, &request, world) < 0)
        return -1;
    message_note(world->axes.text);
    message_note(world->unit.text);
    return 0;
}

/* A refined rig keeps its names, its order, and any camera that had no source. */
static int make_rig(void)
{
    const struct scene *scene = &result.scene;

    for (size_t i = 0; i < (cameras_path ? known.count : scene->camera_count); i++) {
        const char *name = cameras_path ? known.members[i].name : scene->cameras[i].name;
        const struct camera *camera =
            cameras_path ? rig_first(&known, i) : &scene->cameras[i].camera;

        for (size_t j = 0; cameras_path && j < scene->camera_count; j++)
            camera = result.members[j] == i ? &scene->cameras[j].camera : camera;
        if (rig_add(&rig, name, RIG_EVERY_FRAME, *camera) < 0)
            return fail_within("%s", name);
    }
    return 0;
}

static int write_rig(void)
{
    struct buffer text = {0};
    int status = has_extension(output_path, "toml") ? rig_print_anipose(&rig, &text)
                                                    : rig_print_native(&rig, &text);

    if (status == 0)
        status = output_write(outfile_output(output), text.data, text.size);
    buffer_free(&text);
    return status < 0 ? -1 : outfile_commit(output);
}

/* A clock relates a camera's own times to the rig's. */
static int require_own_times(void)
{
    for (size_t i = 0; i < tracks.count; i++) {
        if (tracks.cameras[i].on_common_clock)
            return fail("camera %s: found the column 'common_clock', expected the camera's own "
                        "times: run vmotion without --cameras and --offset",
                        tracks.cameras[i].name);
    }
    return 0;
}

static int calibrate_all(struct cli_run *run)
{
    struct world world;

    if (image_tracks_read(&tracks, run->operands, run->operand_count, &run->reading,
                          pool_threads(run->pool)) < 0 ||
        check_names() < 0 || require_own_times() < 0 ||
        calibrate(&tracks, &settings, run->pool, &result) < 0)
        return -1;
    if (request.gravity && result.rate_is_assumed)
        return fail("--gravity needs real seconds: give the frame rate with --rate");
    report();
    if ((!cameras_path && place_world(&world) < 0) || make_rig() < 0 ||
        (plot && plot_scene(plot, &result.scene, cameras_path ? NULL : &world) < 0) ||
        write_rig() < 0)
        return -1;
    return plot ? plot_commit(plot) : 0;
}

static void stop(void)
{
    plot_free(plot);
    outfile_free(output);
    scene_free(&result.scene);
    image_tracks_free(&tracks);
    rig_free(&rig);
    rig_free(&known);
    world_request_free(&request);
}

static const struct cli_tool tool = {
    .name = "vcalib",
    .synopsis = "SOURCE...",
    .summary = "Find the poses, lenses and clocks of cameras from the objects that they saw move.\n"
               "A source is a camera's footage, or a table of its 2-D points.",
    .examples = "vcalib phone*.mp4 -o rig.json\n"
                "vcalib --lenses lenses.json --distance left,right=4.2 left.csv right.csv\n"
                "vcalib --cameras old.toml left.csv middle.csv right.csv -o new.toml",
    .options = options,
    .uses = CLI_READS,
    .start = start,
    .stop = stop,
};

int main(int argc, char **argv)
{
    return cli_main(&tool, calibrate_all, argc, argv);
}
