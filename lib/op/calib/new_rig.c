#include "op/calib/new_rig.h"

#include <stdlib.h>
#include <string.h>

#include "base/quantile.h"
#include "op/calib/adjustment.h"
#include "op/calib/association.h"
#include "op/calib/fit.h"
#include "op/calib/pair.h"
#include "op/calib/refusal.h"

#define FIRST_GATE 16.0

/* Of the points that a new camera shares with the model, this many must fit in the end. */
#define LEAST_AGREEMENT 0.4

enum {
    FIRST_PAIRS = 3, /* that match, of which the best is taken */
    RIG_BLOCKS = 400,
    JOIN_STEPS = 30,
    FEWEST_SHARED_POINTS = 12
};

struct progress {
    struct model *model;
    struct pool *pool;
    bool is_proved;                  /* the placed cameras do not fit merely by chance */
    size_t order[CALIB_MAX_CAMERAS]; /* those that see the most motion first */

    /* How many efforts were made to match a camera, the first index, with a placed one. */
    unsigned char efforts[CALIB_MAX_CAMERAS][CALIB_MAX_CAMERAS];
    bool was_tried[CALIB_MAX_CAMERAS]; /* it may match, but could not be joined */

    /* Why each is not placed yet: the most specific cause, and the other camera. */
    enum refusal causes[CALIB_MAX_CAMERAS];
    size_t partners[CALIB_MAX_CAMERAS];
};

static void sort_cameras(struct progress *progress)
{
    const struct model_camera *cameras = progress->model->cameras;
    double travels[CALIB_MAX_CAMERAS];

    for (size_t i = 0; i < progress->model->camera_count; i++) {
        size_t place = i;

        travels[i] = cameras[i].segments->travel / cameras[i].segments->unit;
        for (; place > 0 && travels[progress->order[place - 1]] < travels[i]; place--)
            progress->order[place] = progress->order[place - 1];
        progress->order[place] = i;
    }
}

static void note_cause(struct progress *progress, size_t camera, size_t partner, enum refusal cause)
{
    if (cause > progress->causes[camera]) {
        progress->causes[camera] = cause;
        progress->partners[camera] = partner;
    }
}

static int match(struct progress *progress, size_t partner, size_t camera, unsigned effort,
                 struct pair *pair)
{
    static const enum refusal causes[] = {[PAIR_UNRELATED] = REFUSAL_UNRELATED,
                                          [PAIR_AMBIGUOUS] = REFUSAL_AMBIGUOUS,
                                          [PAIR_PLANAR] = REFUSAL_PLANAR,
                                          [PAIR_PLAUSIBLE] = REFUSAL_UNRELATED,
                                          [PAIR_MATCHED] = REFUSAL_NONE};

    *pair = (struct pair){{progress->model->cameras[partner], progress->model->cameras[camera]}};
    if (pair_match(pair, effort, progress->pool) < 0)
        return -1;
    note_cause(progress, camera, partner, causes[pair->outcome]);
    return 0;
}

/* Returns 1 if a pair matched. One that is only plausible serves if a third can confirm it. */
static int place_first_pair(struct progress *progress)
{
    struct model *model = progress->model;
    const size_t *order = progress->order;
    struct pair best = {0};
    unsigned matched = 0;

    for (unsigned effort = 0; effort < PAIR_EFFORTS && matched == 0; effort++) {
        for (size_t second = 1; second < model->camera_count; second++) {
            for (size_t first = 0; first < second && matched < FIRST_PAIRS; first++) {
                struct pair pair;

                if (match(progress, order[first], order[second], effort, &pair) < 0)
                    return -1;
                matched += pair.outcome == PAIR_MATCHED;
                if (pair.evidence > best.evidence) {
                    best = pair;
                    model->baseline[0] = order[first];
                    model->baseline[1] = order[second];
                }
            }
        }
    }
    if (best.outcome < (model->camera_count > 2 ? PAIR_PLAUSIBLE : PAIR_MATCHED))
        return 0;
    for (unsigned i = 0; i < 2; i++)
        model->cameras[model->baseline[i]] = best.cameras[i];
    progress->is_proved = best.outcome == PAIR_MATCHED;
    return 1;
}

/* The point of the pair that its first camera, the partner, took for a point of the model; or NULL.
 * `next` moves through the pair's points, and starts at 0. */
static const struct model_point *counterpart(const struct model *pair, size_t *next,
                                             const struct model_point *point, size_t partner)
{
    const struct observation *seen = model_observation_by(point, partner);

    while (*next < pair->point_count && pair->points[*next].time < point->time)
        ++*next;
    for (size_t i = *next; seen && i < pair->point_count && pair->points[i].time == point->time;
         i++) {
        if (pair->points[i].observations[0].segment == seen->segment)
            return &pair->points[i];
    }
    return NULL;
}

/* Gives the pair's second camera its place in the model. The scale is the median ratio of the
 * distances at which the two have the same points. Sets their number. */
static int transfer_pose(struct model *model, size_t partner, size_t camera,
                         const struct model *pair, size_t *shared)
{
    const struct camera *from = &model->cameras[partner].camera;
    const struct camera *relative = &pair->cameras[1].camera;
    float *ratios = allocate(model->point_count + 1, sizeof *ratios);
    struct vector position = camera_position(from);
    double rotation[9] = {0};
    size_t next = 0;

    if (!ratios)
        return -1;
    *shared = 0;
    for (size_t i = 0; i < model->point_count; i++) {
        const struct model_point *same = counterpart(pair, &next, &model->points[i], partner);

        if (same)
            ratios[(*shared)++] = (float)(vector_distance(model->points[i].position, position) /
                                          vector_length(same->position));
    }

    double scale = *shared > 0 ? quantile(ratios, *shared, 0.5) : 1;
    for (size_t axis = 0; axis < 3; axis++) {
        position = vector_step(position, camera_axis(from, (unsigned)axis),
                               scale * camera_position(relative).at[axis]);
        for (size_t cell = 0; cell < 9; cell++)
            rotation[cell] +=
                relative->pose.rotation[cell / 3][axis] * from->pose.rotation[axis][cell % 3];
    }
    model->cameras[camera] = pair->cameras[1];
    model_camera_place(&model->cameras[camera], rotation, position);
    free(ratios);
    return 0;
}

/* Adds the new camera's observations to the points. Association could not find them yet, because
 * two cameras with unknown lenses give a distorted world. */
static int merge_points(struct model *model, size_t partner, size_t camera,
                        const struct model *pair)
{
    struct model merged = {model->cameras, model->camera_count,
                           .baseline = {model->baseline[0], model->baseline[1]}};
    size_t next = 0;

    if (model_reset(&merged, 2 * model->observation_count) < 0) {
        model_free(&merged);
        return -1;
    }
    for (const struct model_point *old = model->points; old < model->points + model->point_count;
         old++) {
        const struct model_point *same = counterpart(pair, &next, old, partner);
        struct observation *observations = merged.observations + merged.observation_count;
        size_t place = old->count;

        memcpy(observations, old->observations, old->count * sizeof *observations);
        if (same) {
            for (; place > 0 && observations[place - 1].camera > camera; place--)
                observations[place] = observations[place - 1];
            observations[place] = same->observations[1];
            observations[place].camera = camera;
        }
        merged.points[merged.point_count++] = (struct model_point){
            old->time, old->position, observations, old->count + (same != NULL)};
        merged.observation_count += old->count + (same != NULL);
    }
    model_free(model);
    *model = merged;
    return 0;
}

static size_t count_shared(const struct model *model, size_t camera)
{
    size_t count = 0;

    for (size_t i = 0; i < model->point_count; i++)
        count += model->points[i].count >= 3 && model_observation_by(&model->points[i], camera);
    return count;
}

/* Sets *cause to why it could not be joined, and then the cameras are left in disorder. */
static int join(struct model *model, size_t partner, size_t camera, struct model *pair,
                enum refusal *cause)
{
    struct sampling sampling = sampling_of(model, ALL_TIME, 2, RIG_BLOCKS);
    struct fit_quality quality;
    size_t shared;

    *cause = REFUSAL_NO_THIRD;
    if (associate(model, sampling, 2 * LEAST_GATE) < 0 ||
        associate(pair, sampling, 2 * LEAST_GATE) < 0 ||
        transfer_pose(model, partner, camera, pair, &shared) < 0)
        return -1;
    if (shared < FEWEST_SHARED_POINTS)
        return 0;
    if (merge_points(model, partner, camera, pair) < 0 || adjust(model, JOIN_STEPS, 0) < 0 ||
        adjust(model, JOIN_STEPS, 0) < 0 || fit_narrowing(model, sampling, FIRST_GATE) < 0 ||
        fit_judge(model, sampling, camera, &quality) < 0)
        return -1;

    bool agrees = quality.is_proved &&
                  (double)count_shared(model, camera) >= LEAST_AGREEMENT * (double)shared;
    *cause = agrees ? REFUSAL_NONE : REFUSAL_INCONSISTENT;
    return agrees ? fit_narrowing(model, sampling_of(model, ALL_TIME, 2, RIG_BLOCKS), FIRST_GATE)
                  : 0;
}

/* Returns 1 if it was placed. */
static int place_beside(struct progress *progress, size_t partner, size_t camera, unsigned effort)
{
    struct model *model = progress->model;
    size_t size = model->camera_count * sizeof *model->cameras;
    enum refusal cause = REFUSAL_NONE;
    struct pair pair;

    if (match(progress, partner, camera, effort, &pair) < 0)
        return -1;
    if (pair.outcome < PAIR_PLAUSIBLE)
        return 0;

    struct model both = pair_model(pair.cameras);
    struct model_camera *saved = allocate(1, size);
    if (!saved)
        return -1;
    memcpy(saved, model->cameras, size);

    int status = join(model, partner, camera, &both, &cause);
    if (cause != REFUSAL_NONE) {
        memcpy(model->cameras, saved, size);
        progress->was_tried[camera] = true;
        if (progress->is_proved && pair.outcome == PAIR_MATCHED)
            note_cause(progress, camera, partner, cause);
    }
    progress->is_proved |= cause == REFUSAL_NONE;
    model_free(&both);
    free(saved);
    return status < 0 ? -1 : cause == REFUSAL_NONE;
}

/* Tries the pairs that have not had this effort. Returns 1 as soon as a camera is placed. */
static int place_next(struct progress *progress, unsigned effort)
{
    const struct model_camera *cameras = progress->model->cameras;
    size_t count = progress->model->camera_count;

    for (size_t i = 0; i < count * count; i++) {
        size_t camera = progress->order[i / count];
        size_t partner = progress->order[i % count];
        unsigned char *efforts = &progress->efforts[camera][partner];

        if (cameras[camera].placed || !cameras[partner].placed || *efforts > effort)
            continue;
        ++*efforts;

        int placed = place_beside(progress, partner, camera, effort);
        if (placed != 0)
            return placed;
    }
    return 0;
}

/* A camera that matched but could not be joined may share points with the one just placed. */
static void retry_unjoined(struct progress *progress)
{
    for (size_t i = 0; i < progress->model->camera_count; i++) {
        if (progress->was_tried[i])
            memset(progress->efforts[i], 0, sizeof progress->efforts[i]);
        progress->was_tried[i] = false;
    }
}

static int refuse_unplaced(const struct progress *progress)
{
    const struct model_camera *cameras = progress->model->cameras;
    size_t worst = SIZE_MAX;

    for (size_t i = 0; i < progress->model->camera_count; i++) {
        if (!cameras[i].placed &&
            (worst == SIZE_MAX || progress->causes[i] > progress->causes[worst]))
            worst = i;
    }
    if (worst == SIZE_MAX)
        return 0;
    if (progress->causes[worst] != REFUSAL_UNRELATED || progress->model->camera_count == 2)
        return refuse(progress->causes[worst], cameras[worst].name,
                      cameras[progress->partners[worst]].name);
    return refuse(REFUSAL_UNRELATED, cameras[worst].name,
                  progress->is_proved ? "the cameras that could be placed" : "any other camera");
}

int new_rig_place(struct model *model, struct pool *pool)
{
    struct progress progress = {model, pool};

    sort_cameras(&progress);

    int placed = place_first_pair(&progress);
    while (placed > 0) {
        retry_unjoined(&progress);
        placed = 0;
        for (unsigned effort = 0; effort < PAIR_EFFORTS && placed == 0; effort++)
            placed = place_next(&progress, effort);
    }
    return placed < 0 ? -1 : refuse_unplaced(&progress);
}
