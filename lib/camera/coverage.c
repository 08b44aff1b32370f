#include "camera/coverage.h"

enum {
    REACH_DEPTH = 18 /* halvings of a box, after which it counts as seen */
};

/* The shared region is found to within this share of its distance from the rig, or of its span. */
#define PRECISION (1.0 / 64)

static bool may_touch(const struct camera *camera, struct box box)
{
    struct rectangle pixels;

    return lens_enclose(&camera->lens, &camera->pose, box.low.at, box.high.at, &pixels) !=
               PLACES_NONE &&
           pixels.high[0] >= -0.5 && pixels.low[0] <= (double)camera->width &&
           (camera->any_size ||
            (pixels.high[1] >= -0.5 && pixels.low[1] <= (double)camera->height));
}

static unsigned longest_axis(struct vector size)
{
    unsigned longest = size.at[1] > size.at[0];

    return size.at[2] > size.at[longest] ? 2 : longest;
}

static bool may_see(const struct camera *camera, struct box box, unsigned depth)
{
    struct vector size = vector_minus(box.high, box.low);
    struct vector middle = vector_step(box.low, size, 0.5);
    double pixel[2];

    if (!may_touch(camera, box))
        return false;
    if (depth == 0 || camera_project(camera, middle, pixel))
        return true;

    unsigned longest = longest_axis(size);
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

void box_include(struct box *box, struct box other)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box->low.at[axis] = fmin(box->low.at[axis], other.low.at[axis]);
        box->high.at[axis] = fmax(box->high.at[axis], other.high.at[axis]);
    }
}

struct vector coverage_middle(const struct rig *rig)
{
    struct vector sum = {{0, 0, 0}};

    for (size_t i = 0; i < rig->count; i++)
        sum = vector_step(sum, camera_position(rig_first(rig, i)), 1);
    return vector_scaled(sum, 1 / (double)rig->count);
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
    struct vector middle; /* of the cameras */
    double span;
    struct box box; /* of what has been found */
};

static bool may_share(const struct survey *survey, struct box cell)
{
    size_t seen = 0;

    for (size_t i = 0; i < survey->rig->count && seen < survey->views; i++)
        seen += may_touch(rig_first(survey->rig, i), cell);
    return seen >= survey->views;
}

bool box_contains(struct box outer, struct box inner)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (inner.low.at[axis] < outer.low.at[axis] || inner.high.at[axis] > outer.high.at[axis])
            return false;
    }
    return true;
}

/* The half farther from the rig comes first, since its bounds make most of the other needless. */
static void survey_cell(struct survey *survey, struct box cell)
{
    struct vector size = vector_minus(cell.high, cell.low);
    struct vector middle = vector_step(cell.low, size, 0.5);
    unsigned axis = longest_axis(size);
    struct box halves[] = {cell, cell};

    if (box_contains(survey->box, cell) || !may_share(survey, cell))
        return;
    if (size.at[axis] <= PRECISION * fmax(vector_distance(middle, survey->middle), survey->span)) {
        box_include(&survey->box, cell);
        return;
    }
    halves[0].high.at[axis] = halves[1].low.at[axis] = middle.at[axis];

    bool upper_first = middle.at[axis] > survey->middle.at[axis];
    survey_cell(survey, halves[upper_first]);
    survey_cell(survey, halves[!upper_first]);
}

bool coverage_shared(const struct rig *rig, size_t views, double range, struct box *box)
{
    const struct vector diagonal = {{range, range, range}};
    struct survey survey = {rig, views, coverage_middle(rig), coverage_span(rig), BOX_EMPTY};

    survey_cell(&survey, (struct box){vector_minus(survey.middle, diagonal),
                                      vector_step(survey.middle, diagonal, 1)});
    *box = survey.box;
    return box->low.at[0] <= box->high.at[0];
}
