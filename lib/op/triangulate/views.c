#include "op/triangulate/views.h"

#include <string.h>

#include "base/linear_algebra.h"
#include "op/image_tracks/rig_cameras.h"

static bool lacks_rate(const struct view *view)
{
    return view->tracks->count > 0 && view->time_unit == 0;
}

static int make_view(struct view *view, const struct camera_tracks *tracks, const struct rig *rig,
                     size_t index, double rate)
{
    const struct camera *camera = rig_at(rig, index, RIG_EVERY_FRAME);

    if (!camera)
        return fail("found a camera that moves, expected one pose for all frames");
    *view = (struct view){tracks, *camera, camera_position(camera)};
    if (image_tracks_fit_camera(&view->camera, tracks->name, tracks->width, tracks->height) < 0)
        return -1;
    if (tracks->on_common_clock)
        view->camera.timing = (struct camera_timing){0};
    view->focal = sqrt(view->camera.lens.focal[0] * view->camera.lens.focal[1]);
    rate = view->camera.timing.frame_rate > 0 ? view->camera.timing.frame_rate : rate;
    view->time_unit = tracks->frame_rate > 0 ? 1 : rate > 0 ? 1 / rate : 0;
    return 0;
}

/* Frame numbers serve as times only if no camera has a clock of another kind. */
static int set_periods(struct view *views, size_t count)
{
    const struct view *unknown = NULL;
    bool needs_seconds = false;

    for (struct view *view = views; view < views + count; view++) {
        unknown = !unknown && lacks_rate(view) ? view : unknown;
        needs_seconds |= view->time_unit > 0 || camera_has_clock(&view->camera);
        view->time_unit = view->time_unit > 0 ? view->time_unit : 1;
        view->period = view->tracks->period * view->time_unit * (1 + view->camera.timing.drift);
    }
    if (unknown && needs_seconds)
        return fail("camera %s: found frame numbers but no times, and no frame_rate in the rig: "
                    "give --rate",
                    unknown->tracks->name);
    if (unknown)
        warning("the points have no times, so a frame counts as a second: see --rate");
    return 0;
}

/* Nothing says that a common clock is the rig's. */
static int require_one_kind_of_time(const struct image_tracks *tracks)
{
    const struct camera_tracks *with_points[2] = {NULL, NULL};

    for (size_t i = 0; i < tracks->count; i++) {
        if (tracks->cameras[i].count > 0)
            with_points[tracks->cameras[i].on_common_clock] = &tracks->cameras[i];
    }
    if (with_points[false] && with_points[true])
        return fail("found the column 'common_clock' for the camera %s but not for %s, expected "
                    "one kind of time: give all cameras to one vmotion",
                    with_points[true]->name, with_points[false]->name);
    return 0;
}

int views_from_rig(struct view *views, const struct image_tracks *tracks, const struct rig *rig,
                   double rate)
{
    size_t members[RIG_MAX_CAMERAS];

    if (require_one_kind_of_time(tracks) < 0 || image_tracks_find_cameras(tracks, rig, members) < 0)
        return -1;
    for (size_t i = 0; i < tracks->count; i++) {
        if (make_view(&views[i], &tracks->cameras[i], rig, members[i], rate) < 0)
            return fail_within("camera %s", tracks->cameras[i].name);
    }
    return set_periods(views, tracks->count);
}

/* The distance between the lines and their lengths to the nearest points all have the sine of the
 * angle between them as a divisor, which is left out. */
double sight_lines_miss(const struct sight_line *a, double a_angle, const struct sight_line *b,
                        double b_angle)
{
    struct vector baseline = vector_minus(b->view->origin, a->view->origin);
    struct vector normal = vector_cross(a->direction, b->direction);
    struct vector a_length = vector_cross(baseline, b->direction);
    struct vector b_length = vector_cross(baseline, a->direction);

    if (!(vector_dot(a_length, normal) > 0 && vector_dot(b_length, normal) > 0))
        return INFINITY;
    return fabs(vector_dot(baseline, normal)) /
           sqrt(vector_dot(a_length, a_length) * a_angle * a_angle +
                vector_dot(b_length, b_length) * b_angle * b_angle);
}

double sight_line_miss(const struct sight_line *line, struct vector point)
{
    return vector_distance(vector_unit(vector_minus(point, line->view->origin)), line->direction);
}

/* Weighs each line by its distance from `near`, if that is given. Sums are taken about the first
 * camera, since a surveyed world's origin may be thousands of kilometres away. */
static bool meet_once(const struct sight_line *lines, size_t count, const struct vector *near,
                      struct estimate *estimate)
{
    struct vector center = lines->view->origin;
    struct estimate sum = {{{0}}};
    double factor[3][3];

    for (const struct sight_line *line = lines; line < lines + count; line++) {
        const double *along = line->direction.at;
        struct vector origin = vector_minus(line->view->origin, center);
        struct vector reach = near ? vector_minus(*near, line->view->origin) : line->direction;
        double weight =
            line->weight / (line->view->noise * line->view->noise * vector_dot(reach, reach));
        struct vector across =
            vector_step(origin, line->direction, -vector_dot(origin, line->direction));

        sum.position = vector_step(sum.position, across, weight);
        for (unsigned row = 0; row < 3; row++) {
            for (unsigned column = 0; column < 3; column++)
                sum.information[row][column] +=
                    weight * ((row == column) - along[row] * along[column]);
        }
    }
    memcpy(factor, sum.information, sizeof factor);
    if (!cholesky_factor(*factor, 3))
        return false;
    cholesky_solve(*factor, 3, sum.position.at);
    sum.position = vector_step(center, sum.position, 1);
    *estimate = sum;
    return isfinite(vector_dot(sum.position, sum.position));
}

bool sight_lines_meet(const struct sight_line *lines, size_t count, struct estimate *estimate)
{
    struct estimate first;

    return meet_once(lines, count, NULL, &first) &&
           meet_once(lines, count, &first.position, estimate);
}
