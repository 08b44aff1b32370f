/* The descriptor of motion detection. With several devices, each takes a band of every image,
 * and keeps that band of the earlier frames. */
#include "op/motion/operation.h"

#include "base/size.h"
#include "device/multi/job_copy.h"
#include "device/multi/multi_device.h"
#include "device/select/rates.h"

static double estimate(const struct device *device)
{
    return device_flops(device) / (device_is_gpu(device) ? 16 : 4);
}

static const struct throughput throughputs[] = {{"motion", estimate}, {0}};

/* Earlier frames stay on the device, and next to nothing comes back. */
static struct cost cost_of(const void *problem)
{
    static const double per_pixel[] = {
        [MOTION_DIFF] = 3, [MOTION_THREE] = 5, [MOTION_BACKGROUND] = 15, [MOTION_CENTERED] = 5};
    const struct motion_problem *motion = problem;
    double arithmetic = (double)motion->pixels * per_pixel[motion->mode];

    return (struct cost){
        .arithmetic = arithmetic,
        .throughput = throughputs,
        .effort = arithmetic * (double)dtype_size(motion->dtype),
        .bytes_in = (double)motion->pixels * (double)dtype_size(motion->dtype),
    };
}

/* Bands are whole blocks, so that the same blocks are kept as on one device. */
static size_t band_pixels(const struct motion_problem *problem, size_t bands)
{
    return size_round_up(size_div_up(problem->pixels, bands), MOTION_BLOCK);
}

static size_t count_bands(const void *problem, size_t devices)
{
    const struct motion_problem *motion = problem;

    return size_div_up(motion->pixels, band_pixels(motion, devices));
}

static void select_band(void *problem, size_t band, size_t bands)
{
    struct motion_problem *motion = problem;
    size_t pixels = band_pixels(motion, bands);

    motion->pixels = size_min(motion->pixels - band * pixels, pixels);
}

static struct motion_job frames_from(struct motion_job frames, size_t pixel)
{
    size_t offset = pixel * dtype_size(frames.dtype);

    frames.now = (const char *)frames.now + offset;
    for (size_t i = 0; i < motion_other_frames(frames.mode); i++)
        frames.others[i] = (const char *)frames.others[i] + offset;
    frames.mask = frames.mask ? frames.mask + pixel : NULL;
    frames.thresholds.first += pixel;
    return frames;
}

static int split_job(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct motion_request *job = data;
    size_t bands = multi_plan_parts(plan);
    size_t pixels = band_pixels(plan->problem, bands);
    struct motion_request tasks[MULTI_MAX_DEVICES] = {*job};
    struct block empty[MULTI_MAX_DEVICES] = {0};
    struct runs found[MULTI_MAX_DEVICES] = {0};

    for (size_t i = 1; i < bands; i++)
        tasks[i] =
            (struct motion_request){frames_from(job->frames, i * pixels), &empty[i], &found[i]};

    int status = multi_plan_run(plan, tasks, bands, queue);
    block_release(job->spent);
    for (size_t i = 1; i < bands; i++) {
        runs_shift(&found[i], i * pixels);
        if (status == 0)
            status = runs_join(job->motion, &found[i]);
        runs_free(&found[i]);
    }
    return status;
}

static void copy_job(const void *problem, void *task, struct job_copy *copy)
{
    struct motion_request *job = task;
    struct motion_job *frames = &job->frames;
    struct motion_thresholds *map = &frames->thresholds;
    size_t pixels = ((const struct motion_problem *)problem)->pixels;
    size_t size = pixels * dtype_size(frames->dtype);

    frames->now = job_copy_input(copy, frames->now, size);
    for (size_t i = 0; i < motion_other_frames(frames->mode); i++)
        frames->others[i] = job_copy_input(copy, frames->others[i], size);
    frames->mask = job_copy_input(copy, frames->mask, pixels);
    if (map->rows)
        map->rows = job_copy_input(copy, map->rows,
                                   size_div_up(map->first + pixels, map->width * map->repeat) *
                                       map->width * dtype_size(frames->dtype));
    job->spent = job_copy_alloc(copy, sizeof *job->spent);
    job->motion = job_copy_runs(copy, job->motion);
}

const struct operation motion_operation = {
    .name = "motion",
    .problem_size = sizeof(struct motion_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &motion_ref,
    .cpu = &motion_cpu,
    .gpu = &motion_gpu,
    .check = &motion_check,
    .task =
        {
            .size = sizeof(struct motion_request),
            .copy = copy_job,
            .split = split_job,
            .count_parts = count_bands,
            .select_part = select_band,
        },
    .benchmarks = motion_benchmarks,
};
