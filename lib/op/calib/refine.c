#include "op/calib/refine.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "op/calib/fit.h"
#include "op/calib/offset_search.h"
#include "op/calib/pair.h"
#include "op/calib/refusal.h"

/* Priors. The data cannot tell a change of the whole world, so these alone hold it. A tripod turns
 * far more easily than it shifts. */
#define TURN_PRIOR 0.003     /* radians */
#define POSITION_PRIOR 0.002 /* of the mean distance between the cameras */
#define DRIFT_PRIOR 0.0005

#define NEAR_GATE 32.0
#define FAR_GATE 256.0
#define PROBE_SECONDS 60.0
#define SHIFT_STEP 1.5 /* frames between the offsets that are tried */

/* Few poses and offsets are tried, so less evidence will do than for a new rig. */
#define LEAST_EVIDENCE 20.0

enum {
    SHIFTS = 9, /* so up to 6 frames each way */
    TRIAL_BLOCKS = 150,
    RIG_BLOCKS = 400,
    OFFSET_PROBES = 3
};

/* A camera that is far off may fit a near pose in part, so the weakest match is taken last. */
enum pass {
    PASS_NEAR,
    PASS_ANY_OFFSET, /* a near pose, in a recording that was started at another time */
    PASS_FAR,
    PASS_UNPROVED,
    PASSES
};

struct shift_trial {
    struct model_camera cameras[2];
    struct fit_quality quality;
};

struct shift_trials {
    struct shift_trial items[SHIFTS];
    double gate;
};

static void set_priors(struct model *model)
{
    struct model_camera *cameras = model->cameras;
    double count = (double)model->camera_count;
    double distance = 0;

    for (size_t i = 0; i < model->camera_count; i++) {
        for (size_t j = 0; j < model->camera_count; j++)
            distance += vector_distance(camera_position(&cameras[i].camera),
                                        camera_position(&cameras[j].camera));
    }
    for (size_t i = 0; i < model->camera_count; i++) {
        for (unsigned axis = 0; axis < 3; axis++)
            cameras[i].prior[PARAMETER_POSITION + axis] =
                POSITION_PRIOR * distance / (count * (count - 1));
        cameras[i].prior[PARAMETER_OFFSET] = i > 0 ? INFINITY : 0;
        cameras[i].prior[PARAMETER_DRIFT] = i > 0 ? DRIFT_PRIOR : 0;
    }
}

/* While the gate narrows, the cameras must be free to turn by all of it. */
static int fit_turning(struct model *model, struct sampling sampling, double gate)
{
    for (struct model_camera *at = model->cameras; at < model->cameras + model->camera_count;
         at++) {
        for (unsigned axis = 0; axis < 3; axis++)
            at->prior[PARAMETER_TURN + axis] = gate * at->segments->unit / at->camera.lens.focal[0];
    }

    int status = fit_narrowing(model, sampling, gate);
    for (struct model_camera *at = model->cameras; at < model->cameras + model->camera_count;
         at++) {
        for (unsigned axis = 0; axis < 3; axis++)
            at->prior[PARAMETER_TURN + axis] = TURN_PRIOR;
    }
    return status;
}

static int try_shift(void *context, size_t index, unsigned worker)
{
    struct shift_trials *trials = context;
    struct shift_trial *trial = &trials->items[index];
    struct model model = {trial->cameras, 2};
    struct sampling sampling = sampling_of(&model, ALL_TIME, 2, TRIAL_BLOCKS);
    int status = fit_turning(&model, sampling, trials->gate);

    (void)worker;
    if (status == 0)
        status = fit_judge(&model, sampling, 1, &trial->quality);
    model_free(&model);
    return status;
}

/* Fits the two from several offsets of the second, and gives it the clock of the best. Returns 1 if
 * that matches. */
static int find_shift(const struct model_camera *partner, struct model_camera *camera,
                      enum pass pass, struct pool *pool)
{
    struct shift_trials trials = {.gate = pass == PASS_FAR ? FAR_GATE : NEAR_GATE};
    const struct shift_trial *best = trials.items;
    double step = SHIFT_STEP * fmax(model_period(partner), model_period(camera));

    for (unsigned i = 0; i < SHIFTS; i++) {
        struct model_camera *pair = trials.items[i].cameras;

        pair[0] = *partner;
        pair[0].prior[PARAMETER_OFFSET] = pair[0].prior[PARAMETER_DRIFT] = 0;
        pair[1] = *camera;
        pair[1].placed = true;
        pair[1].camera.timing.offset += (i - (SHIFTS - 1) / 2.0) * step;
    }
    if (pool_run(pool, SHIFTS, try_shift, &trials) < 0)
        return -1;
    for (unsigned i = 1; i < SHIFTS; i++)
        best = trials.items[i].quality.evidence > best->quality.evidence ? &trials.items[i] : best;
    if (best->quality.evidence < LEAST_EVIDENCE ||
        (!best->quality.is_proved && pass != PASS_UNPROVED))
        return 0;
    camera->camera.timing = best->cameras[1].camera.timing;
    return 1;
}

/* Tries the offsets at which the poses as they are fit best. */
static int find_offset(const struct model_camera *partner, struct model_camera *camera,
                       struct pool *pool)
{
    const struct model_camera pair[2] = {*partner, *camera};
    struct time_span spans[OFFSET_PROBES];
    size_t count = probe_spans(camera, PROBE_SECONDS, spans, OFFSET_PROBES);
    struct offset_candidates candidates;
    int found = 0;

    for (size_t probe = 0; probe < count && found == 0; probe++) {
        if (offset_search(pair, spans[probe], 0, pool, &candidates) < 0)
            return -1;
        if (candidates.count == 0)
            continue;
        camera->camera.timing.offset += candidates.items[0].offset;
        found = find_shift(partner, camera, PASS_ANY_OFFSET, pool);
        if (found == 0)
            *camera = pair[1];
    }
    return found;
}

/* For a camera that is farther off: the search that needs nothing finds its clock. */
static int find_far(const struct model_camera *partner, struct model_camera *camera,
                    struct pool *pool)
{
    struct model_camera moved = *camera;
    struct pair pair = {{*partner, *camera}};

    if (pair_match(&pair, 0, pool) < 0)
        return -1;
    if (pair.outcome != PAIR_MATCHED)
        return 0;
    moved.camera.timing = pair.cameras[1].camera.timing;

    int found = find_shift(partner, &moved, PASS_FAR, pool);
    if (found > 0)
        *camera = moved;
    return found;
}

/* Returns 1 as soon as a camera is placed. */
static int place_next(struct model *model, enum pass pass, struct pool *pool)
{
    size_t count = model->camera_count;

    for (size_t i = 0; i < count * count; i++) {
        struct model_camera *camera = &model->cameras[i / count];
        const struct model_camera *partner = &model->cameras[i % count];

        if (camera->placed || !partner->placed)
            continue;

        int found = pass == PASS_FAR          ? find_far(partner, camera, pool)
                    : pass == PASS_ANY_OFFSET ? find_offset(partner, camera, pool)
                                              : find_shift(partner, camera, pass, pool);
        camera->placed = found > 0;
        if (found != 0)
            return found;
    }
    return 0;
}

static int total_evidence(const struct model *model, struct sampling sampling, double *evidence)
{
    *evidence = 0;
    for (size_t i = 0; i < model->camera_count; i++) {
        struct fit_quality quality;

        if (fit_judge(model, sampling, i, &quality) < 0)
            return -1;
        *evidence += quality.evidence;
    }
    return 0;
}

/* A pair does not show an error along its epipolar lines, so wider gates are tried too. They let
 * in more false matches, and must do clearly better. */
static int fit_together(struct model *model)
{
    static const double gates[] = {NEAR_GATE, 3 * NEAR_GATE, FAR_GATE};
    struct sampling sampling = sampling_of(model, ALL_TIME, 2, RIG_BLOCKS);
    size_t count = model->camera_count;
    struct model_camera *start = allocate(2 * count, sizeof *start);
    double most = -1;
    int status = 0;

    if (!start)
        return -1;

    struct model_camera *best = start + count;
    memcpy(start, model->cameras, count * sizeof *start);
    for (size_t i = 0; i < COUNT_OF(gates) && status == 0; i++) {
        double evidence;

        memcpy(model->cameras, start, count * sizeof *start);
        if (fit_turning(model, sampling, gates[i]) < 0 ||
            total_evidence(model, sampling, &evidence) < 0) {
            status = -1;
        } else if (evidence > 1.1 * most) {
            most = evidence;
            memcpy(best, model->cameras, count * sizeof *best);
        }
    }
    memcpy(model->cameras, best, count * sizeof *best);
    free(start);
    return status;
}

int refine_place(struct model *model, struct pool *pool)
{
    int placed = 1;

    set_priors(model);
    model->cameras[0].placed = true;
    while (placed > 0) {
        placed = 0;
        for (enum pass pass = PASS_NEAR; pass < PASSES && placed == 0; pass++)
            placed = place_next(model, pass, pool);
    }
    if (placed < 0)
        return -1;
    for (size_t i = 0; i < model->camera_count; i++) {
        if (!model->cameras[i].placed)
            return refuse(REFUSAL_NOT_AS_GIVEN, model->cameras[i].name, model->cameras[0].name);
    }
    return fit_together(model);
}
