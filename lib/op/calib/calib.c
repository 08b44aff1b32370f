#include "op/calib/calib.h"

#include <stdlib.h>

#include "op/calib/checks.h"
#include "op/calib/final_fit.h"
#include "op/calib/first_guess.h"
#include "op/calib/new_rig.h"
#include "op/calib/refine.h"

/* Time is cut into even steps, so footage must not be nearly all gaps, nor its times so large that
 * they are coarser than a frame. */
#define MOST_FRAMES_A_POINT 1e3
#define MOST_EMPTY_FRAMES 1e6
#define MOST_FRAME_NUMBER 1e13

static int prepare_camera(struct model_camera *camera, struct segments *segments,
                          const struct camera_tracks *tracks)
{
    camera->segments = segments;
    if (segments_init(segments, tracks, camera->camera.width, camera->camera.height) < 0 ||
        check_motion(camera) < 0)
        return -1;

    double most = MOST_EMPTY_FRAMES + MOST_FRAMES_A_POINT * (double)segments->points_seen;
    if (!(segments->last - segments->first < most * segments->period &&
          fabs(segments->first) < MOST_FRAME_NUMBER * segments->period))
        return fail("%s: found times from %g to %g in steps of %g, expected those of one recording",
                    camera->name, segments->first, segments->last, segments->period);
    if (!(model_period(camera) >= 1e-5 && model_period(camera) <= 1))
        return fail("%s: found %g s from one frame to the next, expected times in seconds and at "
                    "least a frame a second",
                    camera->name, model_period(camera));
    return 0;
}

/* The rig's time t becomes (t - zero) / second. */
static void change_clock(struct scene *scene, double zero, double second)
{
    for (size_t i = 0; i < scene->camera_count; i++) {
        struct camera_timing *timing = &scene->cameras[i].camera.timing;

        timing->offset = (timing->offset - zero) / second;
        timing->drift = (1 + timing->drift) / second - 1;
        timing->readout[0] /= second;
        timing->readout[1] /= second;
    }
    for (struct scene_path *path = scene->paths; path < scene->paths + scene->path_count; path++) {
        for (size_t i = 0; i < path->count; i++)
            path->samples[i].time = (path->samples[i].time - zero) / second;
    }
}

/* A new clock starts with the earliest camera, and runs as the first one whose rate is known. */
static void set_new_clock(const struct model *model, struct scene *scene)
{
    double zero = INFINITY;
    size_t reference = 0;

    for (size_t i = model->camera_count; i-- > 0;) {
        zero = fmin(zero, scene->cameras[i].camera.timing.offset);
        reference = model->cameras[i].rate_is_known ? i : reference;
    }
    change_clock(scene, zero, 1 + scene->cameras[reference].camera.timing.drift);
    for (size_t i = 0; i < model->camera_count; i++) {
        struct camera_timing *timing = &scene->cameras[i].camera.timing;

        if (!model->cameras[i].rate_is_known) {
            timing->frame_rate /= 1 + timing->drift;
            timing->drift = 0;
        }
    }
}

/* An old clock stays that of the most cameras that agree, or else of the first. */
static void keep_clock(const struct calib_options *options, struct calib_result *result,
                       double period)
{
    struct scene *scene = &result->scene;
    double changes[CALIB_MAX_CAMERAS];
    double zero = 0;
    size_t most = 0;

    for (size_t i = 0; i < scene->camera_count; i++)
        changes[i] = scene->cameras[i].camera.timing.offset -
                     rig_first(options->known, result->members[i])->timing.offset;
    for (size_t i = 0; i < scene->camera_count; i++) {
        size_t agreeing = 0;

        for (size_t j = 0; j < scene->camera_count; j++)
            agreeing += fabs(changes[j] - changes[i]) < period / 2;
        zero = agreeing > most ? changes[i] : zero;
        most = agreeing > most ? agreeing : most;
    }
    change_clock(scene, zero, 1);
}

static int solve(const struct image_tracks *tracks, const struct calib_options *options,
                 struct pool *pool, struct model *model, struct calib_result *result)
{
    bool is_new = !options->known || options->known->lenses_only;
    struct sampling sampling;

    if ((is_new ? new_rig_place(model, pool) : refine_place(model, pool)) < 0 ||
        final_fit(model, &sampling, &result->lenses_changed) < 0 ||
        (is_new && check_volume(model) < 0) || check_agreement(model, sampling) < 0 ||
        check_certainty(model) < 0 || model_to_scene(model, sampling.step, &result->scene) < 0)
        return -1;
    for (size_t i = 0; i < tracks->count; i++) {
        struct camera_timing *timing = &result->scene.cameras[i].camera.timing;

        if (tracks->cameras[i].frame_rate == 0)
            timing->drift = (1 + timing->drift) * timing->frame_rate - 1;
    }
    if (is_new)
        set_new_clock(model, &result->scene);
    else
        keep_clock(options, result, sampling.step);
    return 0;
}

int calibrate(const struct image_tracks *tracks, const struct calib_options *options,
              struct pool *pool, struct calib_result *result)
{
    struct segments segments[CALIB_MAX_CAMERAS] = {0};
    struct model model = {.camera_count = tracks->count};

    *result = (struct calib_result){0};
    if (tracks->count < 2 || tracks->count > CALIB_MAX_CAMERAS)
        return fail("found %zu camera%s, expected from 2 to %d", tracks->count,
                    tracks->count == 1 ? "" : "s", CALIB_MAX_CAMERAS);
    model.cameras = allocate(tracks->count, sizeof *model.cameras);

    int status = model.cameras ? guess_cameras(tracks, options, model.cameras, result) : -1;
    for (size_t i = 0; i < tracks->count && status == 0; i++)
        status = prepare_camera(&model.cameras[i], &segments[i], &tracks->cameras[i]);
    if (status == 0)
        status = solve(tracks, options, pool, &model, result);
    for (size_t i = 0; i < tracks->count; i++)
        segments_free(&segments[i]);
    model_free(&model);
    free(model.cameras);
    return status;
}
