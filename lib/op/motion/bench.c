/* Motion in the u8 frames of one camera, which come round again from run to run. */
#include "op/bench/test_scene.h"
#include "op/motion/operation.h"

struct motion_trial {
    struct trial trial;
    struct motion_problem problem;
    struct op_plan *plan;
    uint64_t serial; /* of the last frame that was done */
    struct test_scene scene;
    struct buffer video;
    struct runs motion;
    struct spans found;
};

static void describe(struct trial *trial)
{
    struct motion_trial *motion = (struct motion_trial *)trial;
    const uint64_t *image = trial->sizes.image;
    enum motion_mode mode = *(const enum motion_mode *)trial->variant;

    motion->problem = (struct motion_problem){mode, DTYPE_U8, image[0] * image[1],
                                              .depth = 2 * (size_t)motion_other_frames(mode)};
    /* Even, so that the last differs from the first. */
    trial->sizes.frames = size_round_up(trial->sizes.frames, 2);

    double pixels = (double)(trial->sizes.frames * motion->problem.pixels);
    /* Earlier frames may still be in a cache, or on the device. */
    trial->work =
        (struct amounts){.pixels = pixels, .read = pixels, .written = pixels * trial->sizes.moving};
    trial_use(trial, &motion_operation, &motion->problem);
}

static int start(struct trial *trial)
{
    struct motion_trial *motion = (struct motion_trial *)trial;
    struct bench_sizes sizes = trial->sizes;

    sizes.cameras = sizes.grid = 1;
    motion->serial = 2 * (uint64_t)MOTION_MEDIAN_OF;
    if (test_scene_init(&motion->scene, &sizes) < 0 ||
        test_scene_frames(trial, motion->scene.views, trial->sizes.frames, &motion->video) < 0)
        return -1;
    motion->plan = op_plan_new(&motion_operation, trial->device, &motion->problem);
    return motion->plan ? 0 : -1;
}

static const void *frame_at(const struct motion_trial *motion, uint64_t serial)
{
    return motion->video.data + serial % motion->trial.sizes.frames * motion->problem.pixels;
}

/* Frames an odd number back all differ from the present one by the scene's motion. */
static int run(struct trial *trial)
{
    struct motion_trial *motion = (struct motion_trial *)trial;
    struct motion_job job = {motion->problem.mode, DTYPE_U8, .threshold = TEST_SCENE_THRESHOLD};
    struct block spent = {0};

    for (size_t frame = 0; frame < trial->sizes.frames; frame++) {
        job.now_serial = ++motion->serial;
        job.now = frame_at(motion, job.now_serial);
        for (size_t i = 0; i < MOTION_MEDIAN_OF; i++) {
            job.other_serials[i] = job.now_serial - 1 - 2 * i;
            job.others[i] = frame_at(motion, job.other_serials[i]);
        }
        if (op_plan_run(motion->plan, &(struct motion_request){job, &spent, &motion->motion}, 0) <
            0)
            return -1;
    }
    return 0;
}

static int check(struct trial *trial)
{
    struct motion_trial *motion = (struct motion_trial *)trial;

    if (test_scene_spans(&motion->motion, trial->sizes.image[0], &motion->found) < 0)
        return -1;
    runs_clear(&motion->motion);
    return test_scene_check(motion->scene.views, &motion->found);
}

static void stop(struct trial *trial)
{
    struct motion_trial *motion = (struct motion_trial *)trial;

    op_plan_free(motion->plan);
    test_scene_free(&motion->scene);
    buffer_free(&motion->video);
    runs_free(&motion->motion);
    spans_free(&motion->found);
}

static const struct benchmark comparing = {
    sizeof(struct motion_trial), TARGET_ANY, describe, start, run, check, stop};

/* clang-format off */
#define MODE(mode) \
    &(const enum motion_mode){mode}, {.image = {3840, 2160}, .frames = 10, .moving = 0.01}
/* clang-format on */

const struct bench_case motion_benchmarks[] = {
    {"motion/diff", "against the frame before", &comparing, MODE(MOTION_DIFF), .calibrates = true},
    {"motion/three", "against both neighbours", &comparing, MODE(MOTION_THREE)},
    {"motion/background", "against the median of five", &comparing, MODE(MOTION_BACKGROUND)},
    {"motion/centered", "against the farthest of five, then their median", &comparing,
     MODE(MOTION_CENTERED)},
    {0},
};
