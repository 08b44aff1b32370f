#include "camera/coverage.h"

enum {
    REACH_DEPTH = 18, /* halvings of a box, after which it counts as seen */
    RAYS_A_SIDE = 9,
    STEPS_A_RAY = 96,
};

/* Steps along a ray grow by a constant factor, from this share of the range. */
#define FIRST_STEP 1e-3

static bool may_see(const struct camera *camera, struct box box, unsigned depth)
{
    struct vector size = vector_minus(box.high, box.low);
    struct vector middle = vector_step(box.low, size, 0.5);
    struct rectangle pixels;
    double pixel[2];

    if (lens_enclose(&camera->lens, &camera->pose, box.low.at, box.high.at, &pixels) ==
            PLACES_NONE ||
        pixels.high[0] < -0.5 || pixels.low[0] > (double)camera->width ||
        (!camera->any_size && (pixels.high[1] < -0.5 || pixels.low[1] > (double)camera->height)))
        return false;
    if (depth == 0 || camera_project(camera, middle, pixel))
        return true;

    unsigned longest = size.at[1] > size.at[0];
    longest = size.at[2] > size.at[longest] ? 2 : longest;
    struct box lower = box;
    struct box upper = box;
    lower.high.at[longest] = upper.low.at[longest] = middle.at[longest];
    return may_see(camera, lower, depth - 1) || may_see(camera, upper, depth - 1);
}

bool coverage_reaches(const struct rig *rig, size_t index, struct box box)
{
    const struct buffer *stored = &rig->members[index].moments;
    const struct rig_moment *moments = (const void *)stored->data;

    for (size_t i = 0; i < stored->size / sizeof *moments; i++) {
        if (may_see(&moments[i].camera, box, REACH_DEPTH))
            return true;
    }
    return false;
}

double coverage_span(const struct rig *rig)
{
    double span = 0;

    for (size_t a = 0; a < rig->count; a++) {
        for (size_t b = 0; b < a; b++)
            span = fmax(span, vector_distance(camera_position(rig_first(rig, a)),
                                              camera_position(rig_first(rig, b))));
    }
    return span;
}

struct survey {
    const struct rig *rig;
    size_t views;
    double range;
    struct vector positions[RIG_MAX_CAMERAS];
    struct box box;
};

/* Whether enough cameras see a point that camera `own` does. */
static bool is_shared(const struct survey *survey, size_t own, struct vector point)
{
    size_t seen = 1;
    double pixel[2];

    for (size_t i = 0; i < survey->rig->count && seen < survey->views; i++)
        seen += i != own && vector_distance(point, survey->positions[i]) <= survey->range &&
                camera_project(rig_first(survey->rig, i), point, pixel);
    return seen >= survey->views;
}

static void take_in(struct box *box, struct vector point)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box->low.at[axis] = fmin(box->low.at[axis], point.at[axis]);
        box->high.at[axis] = fmax(box->high.at[axis], point.at[axis]);
    }
}

/* A shared point brings in the steps on both sides, between which the region's edge lies. */
static void walk_ray(struct survey *survey, size_t own, struct vector direction)
{
    const double growth = pow(1 / FIRST_STEP, 1.0 / STEPS_A_RAY);
    struct vector origin = survey->positions[own];
    double distance = FIRST_STEP * survey->range;

    for (unsigned step = 0; step < STEPS_A_RAY; step++) {
        if (is_shared(survey, own, vector_step(origin, direction, distance))) {
            take_in(&survey->box, vector_step(origin, direction, distance / growth));
            take_in(&survey->box, vector_step(origin, direction, distance * growth));
        }
        distance *= growth;
    }
}

bool coverage_shared(const struct rig *rig, size_t views, double range, struct box *box)
{
    struct survey survey = {
        .rig = rig,
        .views = views,
        .range = range,
        .box = {{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}},
    };

    for (size_t i = 0; i < rig->count; i++)
        survey.positions[i] = camera_position(rig_first(rig, i));
    for (size_t i = 0; i < rig->count; i++) {
        const struct camera *camera = rig_first(rig, i);

        for (unsigned row = 0; row < RAYS_A_SIDE; row++) {
            for (unsigned column = 0; column < RAYS_A_SIDE; column++) {
                const double pixel[] = {(double)camera->width * column / (RAYS_A_SIDE - 1) - 0.5,
                                        (double)camera->height * row / (RAYS_A_SIDE - 1) - 0.5};
                struct vector direction;

                /* A corner that the lens cannot reach still gives the widest ray there is. */
                camera_ray(camera, pixel, &direction);
                walk_ray(&survey, i, direction);
            }
        }
    }
    *box = survey.box;
    return box->low.at[0] <= box->high.at[0];
}
