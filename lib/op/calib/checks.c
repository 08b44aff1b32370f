#include "op/calib/checks.h"

#include "base/linear_algebra.h"
#include "op/calib/adjustment.h"
#include "op/calib/refusal.h"

#define LEAST_TRAVEL 50.0 /* units */

/* The least ratios of the spread across a line or a plane to that along it. */
#define LEAST_IMAGE_WIDTH 0.015
#define LEAST_SPACE_WIDTH 0.05
#define LEAST_THICKNESS 0.03

/* The largest standard deviations. */
#define MOST_TURN 0.035    /* radians */
#define MOST_POSITION 0.05 /* of the distance to the objects */
#define MOST_FOCAL 0.05    /* of its length */
#define MOST_OFFSET 0.5    /* frames of the slowest camera */

/* For the covariance of weighted points. Sums are taken about the first, so as not to cancel. */
struct moments {
    double weight;
    struct vector origin;
    struct vector sum;
    double products[9];
};

static void moments_add(struct moments *moments, struct vector point, double weight)
{
    if (moments->weight == 0)
        moments->origin = point;
    point = vector_minus(point, moments->origin);
    moments->weight += weight;
    moments->sum = vector_step(moments->sum, point, weight);
    for (unsigned cell = 0; cell < 9; cell++)
        moments->products[cell] += weight * point.at[cell / 3] * point.at[cell % 3];
}

/* The standard deviations along the principal axes, in ascending order. */
static struct vector moments_spreads(const struct moments *moments)
{
    struct vector mean = vector_scaled(moments->sum, 1 / moments->weight);
    struct vector spreads;
    double covariance[9];
    double axes[9];

    for (unsigned cell = 0; cell < 9; cell++)
        covariance[cell] =
            moments->products[cell] / moments->weight - mean.at[cell / 3] * mean.at[cell % 3];
    symmetric_eigen(covariance, 3, spreads.at, axes);
    for (unsigned axis = 0; axis < 3; axis++)
        spreads.at[axis] = sqrt(fmax(spreads.at[axis], 0));
    return spreads;
}

int check_motion(const struct model_camera *camera)
{
    const struct segments *segments = camera->segments;
    const struct lens *lens = &camera->camera.lens;
    struct moments moments = {0};

    for (const struct segment *at = segments->items; at < segments->items + segments->count; at++) {
        for (size_t i = 0; i < at->count; i++) {
            struct vector point = {{at->points[i].pixel[0], at->points[i].pixel[1]}};

            lens_unproject_batch(lens, &point.at[0], &point.at[1], 1);
            if (!isnan(point.at[0]))
                moments_add(&moments, point, at->travel / (double)at->count);
        }
    }
    if (!(moments.weight >= LEAST_TRAVEL * segments->unit))
        return refuse(REFUSAL_NO_MOTION, camera->name, NULL);

    struct vector spreads = moments_spreads(&moments);
    if (spreads.at[1] <
        fmax(LEAST_IMAGE_WIDTH * spreads.at[2], 2 * segments->unit / lens->focal[0]))
        return refuse(REFUSAL_STRAIGHT, camera->name, NULL);
    return 0;
}

int check_volume(const struct model *model)
{
    const char *names[2] = {model->cameras[model->baseline[1]].name,
                            model->cameras[model->baseline[0]].name};
    struct moments moments = {0};

    for (size_t i = 0; i < model->point_count; i++)
        moments_add(&moments, model->points[i].position, 1);

    struct vector spreads = moments_spreads(&moments);
    if (!(spreads.at[1] >= LEAST_SPACE_WIDTH * spreads.at[2]))
        return refuse(REFUSAL_STRAIGHT, names[0], NULL);
    if (spreads.at[0] < LEAST_THICKNESS * spreads.at[1])
        return refuse(REFUSAL_PLANAR, names[0], names[1]);
    return 0;
}

/* From each camera to the points that it sees; the geometric mean, which far ones do not sway. */
static void mean_distances(const struct model *model, double distances[CALIB_MAX_CAMERAS])
{
    struct vector positions[CALIB_MAX_CAMERAS];
    double counts[CALIB_MAX_CAMERAS] = {0};

    for (size_t i = 0; i < model->camera_count; i++) {
        positions[i] = camera_position(&model->cameras[i].camera);
        distances[i] = 0;
    }
    for (const struct model_point *point = model->points;
         point < model->points + model->point_count; point++) {
        for (size_t i = 0; i < point->count; i++) {
            size_t camera = point->observations[i].camera;

            distances[camera] += log(vector_distance(point->position, positions[camera]));
            counts[camera]++;
        }
    }
    for (size_t i = 0; i < model->camera_count; i++)
        distances[i] = exp(distances[i] / counts[i]);
}

int check_certainty(const struct model *model)
{
    double deviations[CALIB_MAX_CAMERAS][PARAMETERS];
    double distances[CALIB_MAX_CAMERAS];
    double period = model_longest_period(model);

    if (adjustment_deviations(model, deviations) < 0)
        return -1;
    mean_distances(model, distances);
    for (size_t i = 0; i < model->camera_count; i++) {
        const double *of = deviations[i];
        const char *name = model->cameras[i].name;
        double turn = vector_length(vector_of(of + PARAMETER_TURN));
        double shift = vector_length(vector_of(of + PARAMETER_POSITION)) / distances[i];

        if (of[PARAMETER_FOCAL] > MOST_FOCAL)
            return fail("%s: the footage does not fix its focal length. Give it with --lenses, add "
                        "a camera, or film for longer " FILMING_ADVICE,
                        name);
        if (!(turn <= MOST_TURN && shift <= MOST_POSITION))
            return fail("%s: the footage does not fix its pose. Film for longer " FILMING_ADVICE,
                        name);
        if (!(of[PARAMETER_OFFSET] <= MOST_OFFSET * period))
            return fail("%s: the footage does not fix its clock to a frame. Film an object that "
                        "moves faster and turns often",
                        name);
    }
    return 0;
}
