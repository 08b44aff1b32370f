#include "op/calib/pair.h"

#include <string.h>

#include "base/size.h"
#include "op/calib/adjustment.h"
#include "op/calib/fit.h"
#include "op/calib/offset_search.h"
#include "op/calib/two_view.h"

#define DRIFT_PRIOR 0.002 /* 29.97 frames a second are often called 30 */
#define FIRST_GATE 16.0

/* A plausible match needs this much evidence, and a lead over any other offset. */
#define LEAST_EVIDENCE 20.0
#define LEAST_LEAD 1.25
#define SAME_OFFSET 4.0 /* frames */

enum {
    PAIR_BLOCKS = 150,
    FIRST_STEPS = 25,
    FOCAL_STEPS = 7, /* each way from the guess, by a fifth */
    MOST_PROBES = 10
};

struct search_plan {
    double seconds; /* of a probe: a longer one is more distinctive, a shorter one drifts less */
    size_t probes;
    unsigned effort;
    bool other_rates;
};

static const struct search_plan plans[PAIR_EFFORTS] = {
    {60, 3, 1},
    {30, MOST_PROBES, 3},
    {60, 2, 1, true},
};

/* Ratios of the usual frame rates, for a camera whose table has no times. */
static const double rate_ratios[] = {2, 1.2, 1.25, 2.4, 5.0 / 3, 4, 25.0 / 24, 2.5, 10.0 / 3, 8};

/* A candidate after it has been fitted. */
struct trial {
    struct model_camera cameras[2];
    struct fit_quality quality;
};

struct trials {
    const struct model_camera *cameras;
    struct time_span span;
    struct offset_candidates candidates;
    struct trial items[MOST_CANDIDATES];
};

struct model pair_model(struct model_camera cameras[2])
{
    return (struct model){cameras, 2, .baseline = {0, 1}};
}

static void scale_focals(const double fundamental[9], const double logarithms[2],
                         double essential[9])
{
    for (unsigned cell = 0; cell < 9; cell++)
        essential[cell] = fundamental[cell] * exp((cell % 3 < 2 ? logarithms[0] : 0) +
                                                  (cell / 3 < 2 ? logarithms[1] : 0));
}

/* Changes unknown focal lengths to make the matrix essential. Cameras that look at one point allow
 * many, so those near the guess are preferred. */
static void choose_focals(struct model_camera cameras[2], const double fundamental[9],
                          double essential[9])
{
    int reach[2];
    double best[2] = {0};
    double least = INFINITY;

    for (unsigned i = 0; i < 2; i++)
        reach[i] = cameras[i].prior[PARAMETER_FOCAL] > 0 ? FOCAL_STEPS : 0;
    for (int a = -reach[0]; a <= reach[0]; a++) {
        for (int b = -reach[1]; b <= reach[1]; b++) {
            double logarithms[2] = {0.2 * a, 0.2 * b};

            scale_focals(fundamental, logarithms, essential);

            double cost = essential_defect(essential) + 0.004 * (a * a + b * b);
            if (cost < least) {
                least = cost;
                memcpy(best, logarithms, sizeof best);
            }
        }
    }
    scale_focals(fundamental, best, essential);
    for (unsigned i = 0; i < 2; i++)
        model_camera_step(&cameras[i], (double[PARAMETERS]){[PARAMETER_FOCAL] = best[i]});
}

static int add_inliers(struct model *model, const struct offset_candidate *candidate,
                       const double essential[9], unsigned pose)
{
    double rotation[9];
    struct vector position;

    essential_pose(essential, pose, rotation, &position);
    model_camera_place(&model->cameras[1], rotation, position);
    if (model_reset(model, 2 * candidate->count) < 0)
        return -1;
    for (const struct correspondence *at = candidate->inliers;
         at < candidate->inliers + candidate->count; at++) {
        struct observation observations[2];
        struct vector rays[2];
        unsigned seen = 0;

        for (unsigned i = 0; i < 2; i++)
            seen += model_observe(model, i, at->segments[i], at->time, &observations[i]) &&
                    model_ray(model, &observations[i], &rays[i]);
        if (seen == 2)
            model_add_point(model, at->time, observations, rays, 2);
    }
    return 0;
}

/* Takes the pose that has the most inliers in front of both cameras. */
static int fit_inliers(struct model *model, const struct offset_candidate *candidate)
{
    double essential[9];
    unsigned best = 0;
    size_t most = 0;

    model->cameras[1].camera.timing.offset += candidate->offset;
    choose_focals(model->cameras, candidate->fundamental, essential);
    for (unsigned pose = 0; pose < 4; pose++) {
        if (add_inliers(model, candidate, essential, pose) < 0)
            return -1;
        best = model->point_count > most ? pose : best;
        most = size_max(most, model->point_count);
    }
    for (unsigned i = 0; i < 2; i++)
        model->cameras[i].placed = true;
    if (add_inliers(model, candidate, essential, best) < 0 || adjust(model, FIRST_STEPS, 0) < 0)
        return -1;
    return adjust(model, FIRST_STEPS, 0);
}

static int judge(struct trial *trial, struct model *model, struct time_span span)
{
    struct sampling sampling = sampling_of(model, span, 2, PAIR_BLOCKS);

    if (fit_narrowing(model, sampling, FIRST_GATE) < 0)
        return -1;
    return fit_judge(model, sampling, 1, &trial->quality);
}

static struct time_span shifted(struct time_span span, double seconds)
{
    return (struct time_span){span.from + seconds, span.to + seconds};
}

static int fit_candidate(void *context, size_t index, unsigned worker)
{
    struct trials *trials = context;
    const struct offset_candidate *candidate = &trials->candidates.items[index];
    struct trial *trial = &trials->items[index];
    struct model model = pair_model(trial->cameras);

    (void)worker;
    *trial = (struct trial){{trials->cameras[0], trials->cameras[1]}};

    int status = fit_inliers(&model, candidate);
    if (status == 0)
        status = judge(trial, &model, shifted(trials->span, candidate->offset));
    model_free(&model);
    return status;
}

static enum pair_outcome compare_trials(const struct trials *trials, size_t *best)
{
    const struct trial *items = trials->items;
    double middle = model_own_time(&trials->cameras[1], (trials->span.from + trials->span.to) / 2);
    double period = fmax(model_period(&trials->cameras[0]), model_period(&trials->cameras[1]));

    for (size_t i = 0; i < trials->candidates.count; i++)
        *best = i == 0 || items[i].quality.evidence > items[*best].quality.evidence ? i : *best;
    if (trials->candidates.count == 0)
        return PAIR_UNRELATED;

    enum pair_outcome outcome = PAIR_PLAUSIBLE;
    if (items[*best].quality.evidence < LEAST_EVIDENCE)
        outcome = PAIR_UNRELATED;
    for (size_t i = 0; i < trials->candidates.count && outcome == PAIR_PLAUSIBLE; i++) {
        double apart = model_rig_time(&items[i].cameras[1], middle) -
                       model_rig_time(&items[*best].cameras[1], middle);

        if (fabs(apart) > SAME_OFFSET * period &&
            LEAST_LEAD * items[i].quality.evidence > items[*best].quality.evidence)
            outcome = items[*best].quality.is_proved ? PAIR_AMBIGUOUS : PAIR_UNRELATED;
    }
    return outcome != PAIR_PLAUSIBLE && trials->candidates.items[0].is_planar ? PAIR_PLANAR
                                                                              : outcome;
}

/* Widens the span step by step, so that the drift is known before it matters. Keeps
 * the result if it is the best so far. */
static int extend(struct pair *pair, struct trial *trial, struct time_span span)
{
    struct model model = pair_model(trial->cameras);
    struct time_span all = shared_span(&model, ALL_TIME);
    int status = 0;

    while (status == 0 && (span.from > all.from || span.to < all.to)) {
        double length = span.to - span.from;

        span = (struct time_span){span.from - length, span.to + length};
        status = judge(trial, &model, span);
    }
    if (trial->quality.evidence > fmax(pair->evidence, LEAST_EVIDENCE)) {
        memcpy(pair->cameras, trial->cameras, sizeof pair->cameras);
        pair->evidence = trial->quality.evidence;
        pair->outcome = trial->quality.is_proved ? PAIR_MATCHED : PAIR_PLAUSIBLE;
    }
    model_free(&model);
    return status;
}

static int try_probes(struct pair *pair, const struct model_camera cameras[2],
                      const struct search_plan *plan, struct pool *pool)
{
    struct time_span spans[MOST_PROBES];
    size_t count = probe_spans(&cameras[1], plan->seconds, spans, plan->probes);
    struct trials trials = {cameras};

    for (size_t i = 0; i < count && pair->outcome != PAIR_MATCHED; i++) {
        size_t best = 0;

        trials.span = spans[i];
        if (offset_search(cameras, spans[i], plan->effort, pool, &trials.candidates) < 0 ||
            pool_run(pool, trials.candidates.count, fit_candidate, &trials) < 0)
            return -1;

        enum pair_outcome outcome = compare_trials(&trials, &best);
        if (outcome != PAIR_PLAUSIBLE)
            pair->outcome = outcome > pair->outcome ? outcome : pair->outcome;
        else if (extend(pair, &trials.items[best],
                        shifted(spans[i], trials.candidates.items[best].offset)) < 0)
            return -1;
    }
    return 0;
}

int pair_match(struct pair *pair, unsigned effort, struct pool *pool)
{
    struct model_camera cameras[2] = {pair->cameras[0], pair->cameras[1]};
    const struct search_plan *plan = &plans[effort];
    double scale = model_time_scale(&cameras[1]);

    for (unsigned i = 0; i < 2; i++) {
        memset(cameras[i].prior, 0, sizeof cameras[i].prior);
        if (!cameras[i].placed)
            model_camera_free_lens(&cameras[i], false);
    }
    model_camera_place(&cameras[0], (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, (struct vector){{0}});
    for (unsigned parameter = PARAMETER_TURN; parameter <= PARAMETER_OFFSET; parameter++)
        cameras[1].prior[parameter] = INFINITY;
    cameras[1].prior[PARAMETER_DRIFT] = DRIFT_PRIOR;
    pair->outcome = PAIR_UNRELATED;
    pair->evidence = 0;
    if (!plan->other_rates)
        return try_probes(pair, cameras, plan, pool);
    if (cameras[0].rate_is_known && cameras[1].rate_is_known)
        return 0;
    for (size_t i = 0; i < 2 * COUNT_OF(rate_ratios) && pair->outcome != PAIR_MATCHED; i++) {
        cameras[1].camera.timing.drift = scale * pow(rate_ratios[i / 2], i % 2 ? -1 : 1) - 1;
        if (try_probes(pair, cameras, plan, pool) < 0)
            return -1;
    }
    return 0;
}
