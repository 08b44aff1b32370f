/* Gaussian blur of a dense grid or picture, in the jobs that vblur cuts. */
#include "op/bench/catalog.h"
#include "op/bench/strips.h"
#include "op/blur/blur.h"
#include "op/blur/operation.h"

#define SIGMA 1.5

struct blur_trial {
    struct strips strips;
    struct gaussian_problem problem;
    struct gaussian gaussian;
    const struct blurring_functions *functions;
    struct blurring_plan *plan;
    struct blurring_plan *reference;
};

static int compute(struct trial *trial, const struct strips_job *strip)
{
    const struct blur_trial *blur = (struct blur_trial *)trial;
    const struct gaussian_job job = {blur->strips.in.data + strip->frame * blur->strips.rows *
                                                                blur->gaussian.plane_size,
                                     blur->strips.rows, strip->rows, strip->out[0]};

    return strip->by_reference ? ref_blurring.run(blur->reference, &job, 0)
                               : blur->functions->run(blur->plan, &job, strip->queue);
}

static void describe(struct trial *trial)
{
    struct blur_trial *blur = (struct blur_trial *)trial;
    const uint64_t *picture = trial->sizes.picture;
    uint64_t side = trial->sizes.grid;
    struct strips *strips = &blur->strips;

    blur->problem =
        (struct gaussian_problem){{side, side, side}, 1, {SIGMA, SIGMA, SIGMA}, DTYPE_F32};
    size_t *lengths = blur->problem.lengths;
    if (side == 0) {
        lengths[0] = picture[1];
        lengths[1] = 1;
        lengths[2] = picture[0];
    }
    strips->compute = compute;
    strips->dtype = DTYPE_F32;
    strips->frames = side > 0 ? 1 : trial->sizes.frames;
    strips->rows = lengths[0];
    strips->row_sizes[0] = lengths[1] * lengths[2] * sizeof(float);

    double size = (double)strips_size(strips);
    trial->work = (struct amounts){.pixels = size / sizeof(float), .read = size, .written = size};
    blur->functions = trial_table(trial, OPERATION_BLUR, &blur->problem);
}

static int start(struct trial *trial)
{
    struct blur_trial *blur = (struct blur_trial *)trial;
    struct strips *strips = &blur->strips;

    if (gaussian_init(&blur->gaussian, &blur->problem) < 0)
        return -1;
    strips->strip_rows = blur_job_planes(blur->gaussian.plane_size, blur->functions->job_size);
    blur->plan = blur->functions->create(trial->device, &blur->gaussian);
    blur->reference = blur->plan ? ref_blurring.create(trial->reference, &blur->gaussian) : NULL;
    if (!blur->reference)
        return -1;
    return strips_start(strips, DTYPE_F32, strips_size(strips) / sizeof(float));
}

static void stop(struct trial *trial)
{
    struct blur_trial *blur = (struct blur_trial *)trial;

    if (blur->plan)
        blur->functions->destroy(blur->plan);
    if (blur->reference)
        ref_blurring.destroy(blur->reference);
    gaussian_free(&blur->gaussian);
    strips_stop(trial);
}

static const struct benchmark blurring = {
    sizeof(struct blur_trial), TARGET_ANY, describe, start, strips_run, strips_check, stop};

const struct bench_case blur_cases[] = {
    {"blur/grid",
     "a dense f32 grid, sigma 1.5",
     &blurring,
     NULL,
     {.grid = 256},
     .calibrates = true},
    {"blur/picture", "f32 pictures, sigma 1.5", &blurring, NULL, FRAMES_4K(2)},
    {0},
};
