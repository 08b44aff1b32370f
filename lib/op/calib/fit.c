#include "op/calib/fit.h"

#include <stdlib.h>

#include "op/calib/adjustment.h"
#include "op/calib/association.h"

#define WIDEST_GATE 20.0 /* of a fitted model */

/* A smooth path can be predicted, so a point is a new test of a fit only if it lies this many units
 * from the prediction. No test counts as passed more closely than a share of that. */
#define CHANCE_ERROR 20.0
#define FINEST_SHARE 0.01
#define LONGEST_PREDICTION 10.0 /* seconds */

enum {
    ROUND_STEPS = 6,
    EVIDENCE_SLOTS = 256
};

int fit_once(struct model *model, struct sampling sampling, double gate)
{
    if (associate(model, sampling, gate) < 0 || adjust(model, ROUND_STEPS, gate) < 0)
        return -1;
    for (size_t i = 0; i < model->camera_count; i++) {
        if (model->cameras[i].prior[PARAMETER_K1] > 0)
            model_camera_choose_lens(&model->cameras[i]);
    }
    return 0;
}

int fit_narrowing(struct model *model, struct sampling sampling, double gate)
{
    for (int rounds = (int)ceil(log2(gate / LEAST_GATE)); rounds > 0; rounds--) {
        if (fit_once(model, sampling, gate) < 0)
            return -1;
        gate /= 2;
    }
    return fit_once(model, sampling, LEAST_GATE);
}

double fit_gate(const struct model *model)
{
    return fmin(fmax(LEAST_GATE, 6 * model->noise), WIDEST_GATE);
}

/* In units a second. */
static double speed_of(const struct model_camera *camera, const struct segment_sample *sample)
{
    return segment_travel(camera->segments, sample) /
           (camera->segments->unit * model_period(camera));
}

static double chance_error(const struct model *model, const struct observation *observation)
{
    return CHANCE_ERROR * model->cameras[observation->camera].segments->unit +
           observation->sample.size / 4;
}

/* Whether a later observation is far from where an earlier one's velocity leads. */
static bool is_surprising(const struct model *model, const struct observation *earlier,
                          const struct observation *later)
{
    double miss[2];

    for (unsigned axis = 0; axis < 2; axis++)
        miss[axis] = later->sample.pixel[axis] - earlier->sample.pixel[axis] -
                     earlier->sample.velocity[axis] * (later->time - earlier->time);
    return hypot(miss[0], miss[1]) > chance_error(model, later);
}

/* Whether both the camera and another saw something new since a point that counted. */
static bool is_new_test(const struct model *model, const struct model_point *counted,
                        const struct model_point *point, size_t camera)
{
    bool own = false;
    bool other = false;

    for (const struct observation *at = point->observations;
         at < point->observations + point->count; at++) {
        const struct observation *earlier = model_observation_by(counted, at->camera);

        if (earlier && is_surprising(model, earlier, at))
            *(at->camera == camera ? &own : &other) = true;
    }
    return own && (other || point->time - counted->time > LONGEST_PREDICTION);
}

static double sum_evidence(const struct model *model, size_t camera)
{
    const struct segments *segments = model->cameras[camera].segments;
    const struct model_point *counted[EVIDENCE_SLOTS] = {NULL}; /* the last, for each segment */
    double evidence = 0;

    for (const struct model_point *point = model->points;
         point < model->points + model->point_count; point++) {
        const struct observation *seen = model_observation_by(point, camera);
        size_t slot = seen ? (size_t)(seen->segment - segments->items) % EVIDENCE_SLOTS : 0;

        if (!seen || (counted[slot] && !is_new_test(model, counted[slot], point, camera)))
            continue;

        double chance = chance_error(model, seen);
        double error = fmax(model_error(point, seen), FINEST_SHARE * chance);
        evidence += (point->count > 2 ? 2 : 1) * fmax(0, log(chance / 2 / error));
        counted[slot] = point;
    }
    return evidence;
}

/* Of 500 pairs of unrelated smooth paths, the best reached 49, or 54 with both lenses unknown. */
static double evidence_needed(const struct model *model)
{
    unsigned lenses = 0;

    for (size_t i = 0; i < model->camera_count; i++)
        lenses += model->cameras[i].placed && model->cameras[i].prior[PARAMETER_FOCAL] > 0;
    return 50 + 7 * fmin(lenses, 2);
}

static double fastest_at(const struct model *model, size_t index, struct segment_sweep *sweep,
                         double time)
{
    const struct model_camera *camera = &model->cameras[index];
    double own = model_own_time(camera, time);
    double fastest = 0;

    segment_sweep_advance(sweep, camera->segments, own, own);
    for (size_t i = 0; i < sweep->count; i++) {
        struct segment_sample sample;

        if (segment_sample(camera->segments, sweep->active[i], own, &sample))
            fastest = fmax(fastest, speed_of(camera, &sample));
    }
    return fastest;
}

struct block_coverage *fit_coverage(const struct model *model, struct sampling sampling,
                                    size_t camera)
{
    struct block_coverage *blocks = allocate(sampling.blocks + 1, sizeof *blocks);
    struct segment_sweep sweeps[CALIB_MAX_CAMERAS] = {0};
    double gate = fit_gate(model);

    if (!blocks)
        return NULL;
    for (size_t block = 0; block < sampling.blocks; block++) {
        double time = sampling_time(&sampling, block, BLOCK_INSTANTS / 2);

        for (size_t other = 0; other < model->camera_count; other++) {
            if (other != camera && model->cameras[other].placed &&
                fastest_at(model, other, &sweeps[other], time) > 0) {
                blocks[block].motion = fastest_at(model, camera, &sweeps[camera], time);
                break;
            }
        }
    }
    for (const struct model_point *point = model->points;
         point < model->points + model->point_count; point++) {
        for (const struct observation *at = point->observations;
             at < point->observations + point->count; at++) {
            if (at->camera == camera && model_error(point, at) < gate * at->tolerance)
                blocks[sampling_block(&sampling, point->time)].matched = true;
        }
    }
    return blocks;
}

double coverage_share(const struct block_coverage *blocks, size_t count)
{
    double all = 0;
    double matched = 0;

    for (size_t i = 0; i < count; i++) {
        all += blocks[i].motion;
        matched += blocks[i].matched ? blocks[i].motion : 0;
    }
    return all > 0 ? matched / all : 0;
}

int fit_judge(const struct model *model, struct sampling sampling, size_t camera,
              struct fit_quality *quality)
{
    struct block_coverage *blocks = fit_coverage(model, sampling, camera);

    if (!blocks)
        return -1;
    quality->share = coverage_share(blocks, sampling.blocks);
    quality->evidence = sum_evidence(model, camera) * sqrt(quality->share);
    quality->is_proved = quality->evidence >= evidence_needed(model);
    free(blocks);
    return 0;
}
