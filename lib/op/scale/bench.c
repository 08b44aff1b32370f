/* Scaling: frames of one plane, in the strips that iscale cuts. */
#include "base/size.h"
#include "op/bench/strips.h"
#include "op/scale/operation.h"
#include "op/scale/scale.h"

struct scale_variant {
    enum filter filter;
    enum dtype dtype;
    unsigned channels;
    unsigned times; /* each side becomes times / parts of itself */
    unsigned parts;
};

struct scale_trial {
    struct strips strips;
    struct resample_problem problem;
    size_t in_size; /* of a frame */
};

static struct resample_axis axis_of(const struct scale_variant *variant, size_t inputs)
{
    size_t outputs = size_max(inputs * variant->times / variant->parts, 1);

    return (struct resample_axis){inputs, outputs, 0, (double)inputs / (double)outputs};
}

static int compute(struct trial *trial, const struct strips_job *strip)
{
    const struct scale_trial *scale = (struct scale_trial *)trial;
    const struct resample_job job = {scale->strips.in.data + strip->frame * scale->in_size,
                                     strip->out[0], strip->rows.first, strip->rows.count};

    return op_plan_run(strip->plan, &job, strip->queue);
}

static void describe(struct trial *trial)
{
    struct scale_trial *scale = (struct scale_trial *)trial;
    const struct scale_variant *variant = trial->variant;
    struct resample_problem *problem = &scale->problem;
    struct strips *strips = &scale->strips;

    *problem = (struct resample_problem){
        .filter = variant->filter,
        .dtype = variant->dtype,
        .channels = variant->channels,
        .largest = variant->dtype == DTYPE_U8 ? UINT8_MAX : UINT16_MAX,
        .x = axis_of(variant, trial->sizes.image[0]),
        .y = axis_of(variant, trial->sizes.image[1]),
    };
    size_t pixels = problem->x.inputs * problem->y.inputs;
    scale->in_size = pixels * resample_pixel_size(problem);
    strips->compute = compute;
    strips->dtype = problem->dtype;
    strips->frames = trial->sizes.frames;
    strips->rows = problem->y.outputs;
    strips->row_sizes[0] = problem->x.outputs * resample_pixel_size(problem);
    trial->work = (struct amounts){.pixels = (double)(strips->frames * pixels),
                                   .read = (double)(strips->frames * scale->in_size),
                                   .written = (double)strips_size(strips)};
    strips->in_dtype = problem->dtype;
    strips->in_count = strips->frames * pixels * problem->channels;
    trial->exact = problem->dtype == DTYPE_U8;
    trial_use(trial, &scale_operation, problem);
    strips->strip_rows =
        image_strip_rows(strips->rows, scale->in_size + strips->rows * strips->row_sizes[0],
                         trial->job_size, SCALE_LEAST_ROWS);
}

static const struct benchmark benchmark = STRIPS_BENCHMARK(struct scale_trial, describe);

const struct bench_case scale_benchmarks[] = {
    {"scale/lanczos", "u8 grey to a third, Lanczos", &benchmark,
     &(const struct scale_variant){FILTER_LANCZOS, DTYPE_U8, 1, 1, 3}, FRAMES_4K(8),
     .calibrates = true},
    {"scale/bilinear", "u8 grey to a half, bilinear", &benchmark,
     &(const struct scale_variant){FILTER_BILINEAR, DTYPE_U8, 1, 1, 2}, FRAMES_4K(8)},
    {"scale/box", "u8 grey to a half, box", &benchmark,
     &(const struct scale_variant){FILTER_BOX, DTYPE_U8, 1, 1, 2}, FRAMES_4K(8)},
    {"scale/rgb", "u8 RGB to a third, box", &benchmark,
     &(const struct scale_variant){FILTER_BOX, DTYPE_U8, 3, 1, 3}, FRAMES_4K(4)},
    {"scale/enlarge", "u8 RGB to twice the size, bicubic", &benchmark,
     &(const struct scale_variant){FILTER_BICUBIC, DTYPE_U8, 3, 2, 1}, FRAMES_HD(4)},
    {"scale/u16", "u16 grey to a third, Lanczos", &benchmark,
     &(const struct scale_variant){FILTER_LANCZOS, DTYPE_U16, 1, 1, 3}, FRAMES_4K(4)},
    {"scale/f32", "f32 grey to a half, bicubic", &benchmark,
     &(const struct scale_variant){FILTER_BICUBIC, DTYPE_F32, 1, 1, 2}, FRAMES_4K(2)},
    {0},
};
