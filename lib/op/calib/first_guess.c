#include "op/calib/first_guess.h"

#include "op/image_tracks/rig_cameras.h"

/* Focal lengths over the diagonal: 60 degrees across it, and 130 for a fisheye. */
#define USUAL_FOCAL 0.85
#define USUAL_FISHEYE_FOCAL 0.44

#define MARGIN 0.1 /* of the image, by which a detector's points may lie outside it */

static int check_refinable(const struct rig *rig)
{
    for (size_t i = 0; i < rig->count; i++) {
        if (!rig_at(rig, i, RIG_EVERY_FRAME))
            return fail("%s: found a camera that moves, expected one pose for each",
                        rig->members[i].name);
        if (rig_first(rig, i)->affine_pose)
            return fail("%s: found a pose that is not a rotation, as in a mirrored world, which "
                        "cannot be refined. Give the file with --lenses to make a new rig",
                        rig->members[i].name);
    }
    return 0;
}

static int set_size(struct camera *camera, const struct camera_tracks *tracks,
                    const struct calib_options *options)
{
    size_t width = tracks->width ? tracks->width : options->size[0];
    size_t height = tracks->width ? tracks->height : options->size[1];

    if (camera->width > 0)
        return image_tracks_fit_camera(camera, tracks->name, width, height);
    if (width == 0)
        return fail("found a table, which does not tell the size of its images. Give that with "
                    "--size or --lenses");
    return camera_set_size(camera, (double)width, (double)height);
}

static int check_inside(const struct camera *camera, const struct camera_tracks *tracks)
{
    double sides[2] = {(double)camera->width, (double)camera->height};
    size_t count = 0;
    size_t outside = 0;

    for (const struct image_track *track = tracks->tracks; track < tracks->tracks + tracks->count;
         track++) {
        for (size_t i = 0; i < track->count; i++, count++)
            outside += fabs(track->points[i].pixel[0] / sides[0] - 0.5) > 0.5 + MARGIN ||
                       fabs(track->points[i].pixel[1] / sides[1] - 0.5) > 0.5 + MARGIN;
    }
    if (20 * outside > count)
        return fail("found %zu of its %zu points outside its images of %zux%zu pixels", outside,
                    count, camera->width, camera->height);
    return 0;
}

static int guess_lens(struct model_camera *guess, const struct camera_tracks *tracks,
                      const struct calib_options *options)
{
    struct camera *camera = &guess->camera;
    struct lens *lens = &camera->lens;

    guess->lens_is_known = lens->focal[0] > 0;
    if (set_size(camera, tracks, options) < 0 || check_inside(camera, tracks) < 0)
        return -1;
    if (!guess->lens_is_known) {
        double diagonal = hypot((double)camera->width, (double)camera->height);

        lens->focal[0] = diagonal * (lens->fisheye ? USUAL_FISHEYE_FOCAL : USUAL_FOCAL);
        lens->focal[1] = lens->focal[0];
        lens->center[0] = ((double)camera->width - 1) / 2;
        lens->center[1] = ((double)camera->height - 1) / 2;
    }
    lens_complete(lens);
    return 0;
}

/* A table without times counts frames, and `drift` then turns those into seconds. */
static void guess_clocks(const struct image_tracks *tracks, const struct calib_options *options,
                         struct model_camera *cameras, struct calib_result *result)
{
    double usual = 0;

    for (size_t i = 0; i < tracks->count; i++) {
        struct camera_timing *timing = &cameras[i].camera.timing;

        if (tracks->cameras[i].frame_rate > 0)
            timing->frame_rate = tracks->cameras[i].frame_rate;
        else if (options->frame_rate > 0)
            timing->frame_rate = options->frame_rate;
        cameras[i].rate_is_known = timing->frame_rate > 0;
        usual = usual > 0 ? usual : timing->frame_rate;
    }
    result->rate_is_assumed = usual == 0;
    for (size_t i = 0; i < tracks->count; i++) {
        struct camera_timing *timing = &cameras[i].camera.timing;

        if (!cameras[i].rate_is_known)
            timing->frame_rate = usual > 0 ? usual : CALIB_ASSUMED_RATE;
        if (tracks->cameras[i].frame_rate == 0)
            timing->drift = (1 + timing->drift) / timing->frame_rate - 1;
    }
}

int guess_cameras(const struct image_tracks *tracks, const struct calib_options *options,
                  struct model_camera *cameras, struct calib_result *result)
{
    const struct rig *known = options->known;
    bool is_new = !known || known->lenses_only;
    bool is_shared = known && is_new && known->count == 1; /* one lens serves all */

    if (!is_new && check_refinable(known) < 0)
        return -1;
    if (known && !is_shared && image_tracks_find_cameras(tracks, known, result->members) < 0)
        return -1;
    for (size_t i = 0; i < tracks->count; i++) {
        struct camera *camera = &cameras[i].camera;

        cameras[i].name = tracks->cameras[i].name;
        if (known)
            *camera = *rig_first(known, result->members[i]);
        if (is_new) {
            camera->pose = (struct pose){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
            camera->timing = (struct camera_timing){.frame_rate = camera->timing.frame_rate};
        }
        if (guess_lens(&cameras[i], &tracks->cameras[i], options) < 0)
            return fail_within("%s", cameras[i].name);
    }
    guess_clocks(tracks, options, cameras, result);
    return 0;
}
