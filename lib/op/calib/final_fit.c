#include "op/calib/final_fit.h"

#include <stdlib.h>
#include <string.h>

#include "op/calib/adjustment.h"
#include "op/calib/fit.h"

#define READOUT_PRIOR 0.02         /* seconds: consumer cameras take 10 to 30 ms */
#define MOST_READOUT_DEVIATION 0.5 /* of its prior */

/* A lens that was measured on a chessboard is often 1% off once it focuses far away. It is changed
 * only if that cuts the errors to this share. */
#define KNOWN_FOCAL_PRIOR 0.01
#define KNOWN_K1_PRIOR 0.005
#define LENS_GAIN 0.95

enum {
    COARSE_BLOCKS = 600,
    LENS_STEPS = 10,
    FINAL_ROUNDS = 2
};

/* Gives it its first value again. */
static void hold_readout(struct model_camera *camera)
{
    model_camera_step(
        camera, (double[PARAMETERS]){[PARAMETER_READOUT] = -camera->change[PARAMETER_READOUT]});
    camera->prior[PARAMETER_READOUT] = 0;
}

/* No shutter takes longer than a frame. Such a readout stands in for some other error. */
static void hold_impossible_readouts(struct model *model)
{
    for (struct model_camera *at = model->cameras; at < model->cameras + model->camera_count;
         at++) {
        if (fabs(at->camera.timing.readout[model_readout_axis(at)]) > 1.1 * model_period(at))
            hold_readout(at);
    }
}

/* Slow objects do not show a readout. Nor do cameras side by side show the part that they share,
 * which is why they are held one at a time. */
static int hold_uncertain_readouts(struct model *model)
{
    for (;;) {
        double deviations[CALIB_MAX_CAMERAS][PARAMETERS];
        struct model_camera *worst = NULL;
        double most = MOST_READOUT_DEVIATION;

        if (adjustment_deviations(model, deviations) < 0)
            return -1;
        for (size_t i = 0; i < model->camera_count; i++) {
            struct model_camera *camera = &model->cameras[i];

            if (deviations[i][PARAMETER_READOUT] > most * camera->prior[PARAMETER_READOUT]) {
                most = deviations[i][PARAMETER_READOUT] / camera->prior[PARAMETER_READOUT];
                worst = camera;
            }
        }
        if (!worst)
            return 0;
        hold_readout(worst);
    }
}

/* Robust to false matches, and steadier than the median. */
static double mean_log_error(const struct model *model)
{
    double sum = 0;

    for (const struct observation *at = model->observations;
         at < model->observations + model->observation_count; at++)
        sum += log(hypot(hypot(at->error[0], at->error[1]) / at->tolerance, 0.05));
    return sum / (double)model->observation_count;
}

/* Afterwards the points must be made anew. */
static int try_known_lenses(struct model *model, bool *changed)
{
    size_t size = model->camera_count * sizeof *model->cameras;
    struct model_camera *saved = allocate(1, size);
    double before = mean_log_error(model);
    bool any = false;

    if (!saved)
        return -1;
    memcpy(saved, model->cameras, size);
    for (struct model_camera *at = model->cameras; at < model->cameras + model->camera_count;
         at++) {
        if (at->lens_is_known) {
            at->prior[PARAMETER_FOCAL] = KNOWN_FOCAL_PRIOR;
            at->prior[PARAMETER_K1] = KNOWN_K1_PRIOR;
            any = true;
        }
    }

    int status = any ? adjust(model, LENS_STEPS, 2 * fit_gate(model)) : 0;
    *changed = any && mean_log_error(model) - before < log(LENS_GAIN);
    if (!*changed)
        memcpy(model->cameras, saved, size);
    free(saved);
    return status;
}

int final_fit(struct model *model, struct sampling *sampling, bool *lenses_changed)
{
    for (struct model_camera *at = model->cameras; at < model->cameras + model->camera_count;
         at++) {
        at->prior[PARAMETER_READOUT] = fmin(READOUT_PRIOR, 0.6 * model_period(at));
        model_camera_free_lens(at, true);
    }
    *sampling = sampling_of(model, ALL_TIME, 2, COARSE_BLOCKS);
    if (fit_narrowing(model, *sampling, 4 * LEAST_GATE) < 0 || hold_uncertain_readouts(model) < 0 ||
        fit_once(model, *sampling, 2 * fit_gate(model)) < 0 ||
        try_known_lenses(model, lenses_changed) < 0)
        return -1;
    *sampling = sampling_of(model, ALL_TIME, 1, SIZE_MAX);
    for (unsigned round = 0; round < FINAL_ROUNDS; round++) {
        hold_impossible_readouts(model);
        if (fit_once(model, *sampling, 2 * fit_gate(model)) < 0)
            return -1;
    }
    return 0;
}
