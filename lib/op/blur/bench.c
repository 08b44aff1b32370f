/* Gaussian blur of a dense grid or image, in the jobs that vblur cuts. */
#include "op/bench/strips.h"
#include "op/blur/blur.h"
#include "op/blur/operation.h"

#define SIGMA 1.5

struct blur_trial {
    struct strips strips;
    struct gaussian_problem problem;
    struct gaussian gaussian;
};

static int compute(struct trial *trial, const struct strips_job *strip)
{
    const struct blur_trial *blur = (struct blur_trial *)trial;
    const struct gaussian_job job = {blur->strips.in.data + strip->frame * blur->strips.rows *
                                                                blur->gaussian.plane_size,
                                     blur->strips.rows, strip->rows, strip->out[0]};

    return op_plan_run(strip->plan, &(struct blur_job){.dense = job}, strip->queue);
}

static void describe(struct trial *trial)
{
    struct blur_trial *blur = (struct blur_trial *)trial;
    const uint64_t *image = trial->sizes.image;
    uint64_t side = trial->sizes.grid;
    struct strips *strips = &blur->strips;

    blur->problem =
        (struct gaussian_problem){{side, side, side}, 1, {SIGMA, SIGMA, SIGMA}, DTYPE_F32};
    size_t *lengths = blur->problem.lengths;
    if (side == 0) {
        lengths[0] = image[1];
        lengths[1] = 1;
        lengths[2] = image[0];
    }
    strips->compute = compute;
    strips->dtype = DTYPE_F32;
    strips->frames = side > 0 ? 1 : trial->sizes.frames;
    strips->rows = lengths[0];
    strips->row_sizes[0] = lengths[1] * lengths[2] * sizeof(float);

    double size = (double)strips_size(strips);
    trial->work = (struct amounts){.pixels = size / sizeof(float), .read = size, .written = size};
    strips->in_dtype = DTYPE_F32;
    strips->in_count = strips_size(strips) / sizeof(float);
    blur->gaussian.problem = blur->problem;
    trial_use(trial, &blur_operation, &blur->gaussian);
    strips->strip_rows = blur_job_planes(strips->row_sizes[0], trial->job_size);
}

static int start(struct trial *trial)
{
    struct blur_trial *blur = (struct blur_trial *)trial;

    return gaussian_init(&blur->gaussian, &blur->problem) < 0 ? -1 : strips_start(trial);
}

static void stop(struct trial *trial)
{
    struct blur_trial *blur = (struct blur_trial *)trial;

    strips_stop(trial);
    gaussian_free(&blur->gaussian);
    blur->gaussian = (struct gaussian){blur->problem}; /* calibration still asks for its cost */
}

static const struct benchmark benchmark = {
    sizeof(struct blur_trial), TARGET_ANY, describe, start, strips_run, strips_check, stop};

const struct bench_case blur_benchmarks[] = {
    {"blur/grid",
     "a dense f32 grid, sigma 1.5",
     &benchmark,
     NULL,
     {.grid = 256},
     .calibrates = true},
    {"blur/image", "f32 images, sigma 1.5", &benchmark, NULL, FRAMES_4K(2)},
    {0},
};
