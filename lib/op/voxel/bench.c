/* A grid from a set of frames: from the cameras' motion, or all the way from their pictures.
 *
 * `ref` would take minutes for a whole grid, so it makes only the windows around two balls. */
#include <string.h>

#include "op/bench/catalog.h"
#include "op/bench/projector.h"
#include "op/bench/test_scene.h"
#include "op/motion/operation.h"

enum {
    WINDOWS = 2
};

struct voxel_variant {
    enum operation method;
    bool from_pictures;
};

struct feed {
    struct buffer video; /* two frames, which take turns */
    struct motion_plan *plan;
    struct runs motion;
    struct spans picture;
};

struct voxel_trial {
    struct trial trial;
    struct test_scene scene;
    struct projector projector;
    const void *functions;
    struct grid_window found[WINDOWS];
    struct grid_window expected[WINDOWS];

    struct motion_problem motion_problem;
    const struct motion_functions *motion; /* NULL unless it starts from pictures */
    struct feed feeds[RIG_MAX_CAMERAS];
    struct view views[RIG_MAX_CAMERAS];
    size_t runs;
};

static void describe(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;
    const struct voxel_variant *variant = trial->variant;
    const struct bench_sizes *sizes = &trial->sizes;
    size_t pixels = sizes->picture[0] * sizes->picture[1];
    double all = (double)(pixels * sizes->cameras);

    voxel->projector.method = variant->method;
    voxel->projector.grid =
        (struct voxel_grid){{sizes->grid, sizes->grid, sizes->grid}, .voxel = 1};
    voxel->functions =
        trial_table(trial, variant->method, projector_pose(&voxel->projector, sizes));
    trial->work = (struct amounts){.pixels = all, .frame_sets = 1};
    if (!variant->from_pictures)
        return;
    voxel->motion_problem = (struct motion_problem){MOTION_DIFF, DTYPE_U8, pixels};
    voxel->motion = trial_table(trial, OPERATION_MOTION, &voxel->motion_problem);
    trial->work.read = 2 * all;
    trial->work.kept = all;
}

static int make_window(struct voxel_trial *voxel, size_t index)
{
    struct grid_window *found = &voxel->found[index];
    enum operation method = voxel->projector.method;

    window_open(found, voxel->trial.sizes.grid, voxel->scene.balls[index]);
    window_open(&voxel->expected[index], found->side, (struct vector){{0}});

    struct projector reference = {method, window_grid(found)};
    projector_pose(&reference, &voxel->trial.sizes);
    int status = projector_open(&reference, voxel->trial.reference,
                                method == OPERATION_VIEWS ? (const void *)&ref_views : &ref_rays);
    if (status == 0)
        status = projector_run(&reference, voxel->scene.views, voxel->scene.count,
                               &voxel->expected[index], 1);
    projector_close(&reference);
    return status;
}

static int open_feed(struct voxel_trial *voxel, size_t index)
{
    struct feed *feed = &voxel->feeds[index];

    voxel->views[index].picture = &feed->picture;
    if (test_scene_frames(&voxel->trial, &voxel->scene.views[index], 2, &feed->video) < 0)
        return -1;
    feed->plan = voxel->motion->create(voxel->trial.device, &voxel->motion_problem);
    return feed->plan ? 0 : -1;
}

static int start(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;

    if (test_scene_init(&voxel->scene, &trial->sizes) < 0)
        return -1;
    memcpy(voxel->views, voxel->scene.views, sizeof voxel->views);
    for (size_t i = 0; i < WINDOWS; i++) {
        if (make_window(voxel, i) < 0)
            return -1;
    }
    for (size_t i = 0; voxel->motion && i < voxel->scene.count; i++) {
        if (open_feed(voxel, i) < 0)
            return -1;
    }
    return projector_open(&voxel->projector, trial->device, voxel->functions);
}

static int find_motion(const struct voxel_trial *voxel, struct feed *feed)
{
    size_t pixels = voxel->motion_problem.pixels;
    const struct motion_job job = {
        .mode = MOTION_DIFF,
        .dtype = DTYPE_U8,
        .now = feed->video.data + (voxel->runs + 1) % 2 * pixels,
        .others = {feed->video.data + voxel->runs % 2 * pixels},
        .threshold = TEST_SCENE_THRESHOLD,
        .now_serial = voxel->runs + 2,
        .other_serials = {voxel->runs + 1},
    };
    struct block spent = {0};

    if (voxel->motion->run(feed->plan, &job, &spent, &feed->motion) < 0)
        return -1;
    return test_scene_spans(&feed->motion, voxel->trial.sizes.picture[0], &feed->picture);
}

static int run(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;

    for (size_t i = 0; voxel->motion && i < voxel->scene.count; i++) {
        if (find_motion(voxel, &voxel->feeds[i]) < 0)
            return -1;
    }
    voxel->runs++;
    return projector_run(&voxel->projector, voxel->views, voxel->scene.count, voxel->found,
                         WINDOWS);
}

/* A ray that grazes a voxel may cross it in a window and miss it in the grid, whose ticks are
 * longer. On a GPU the edge of a footprint may also fall on the next pixel. */
static double tolerance_of(const struct voxel_trial *voxel)
{
    return voxel->projector.method == OPERATION_RAYS || device_is_gpu(voxel->trial.device) ? 0.02
                                                                                           : 0;
}

static int check(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;

    for (size_t i = 0; i < voxel->scene.count; i++) {
        if (test_scene_check(&voxel->scene.views[i], voxel->views[i].picture) < 0)
            return fail_within("camera %zu", i);
    }
    for (size_t i = 0; i < WINDOWS; i++) {
        if (window_compare(&voxel->found[i], &voxel->expected[i], tolerance_of(voxel)) < 0)
            return -1;
        memset(voxel->found[i].values, 0, sizeof voxel->found[i].values);
    }
    return 0;
}

static void stop(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;

    projector_close(&voxel->projector);
    for (struct feed *feed = voxel->feeds; feed < voxel->feeds + voxel->scene.count; feed++) {
        if (feed->plan)
            voxel->motion->destroy(feed->plan);
        buffer_free(&feed->video);
        runs_free(&feed->motion);
        spans_free(&feed->picture);
    }
    test_scene_free(&voxel->scene);
}

static const struct benchmark projecting = {
    sizeof(struct voxel_trial), TARGET_ANY, describe, start, run, check, stop};

/* clang-format off */
#define METHOD(method, from_pictures) &projecting, &(const struct voxel_variant){method, from_pictures}
#define RIG(count, width, height, share, side) \
    {.cameras = (count), .picture = {width, height}, .moving = (share), .grid = (side)}
/* clang-format on */

const struct bench_case voxel_cases[] = {
    {"views/specks", "agreement of views on small objects", METHOD(OPERATION_VIEWS, false),
     RIG(10, 1920, 1080, 0.001, 500), .calibrates = true},
    {"views/bodies", "agreement of views on large objects", METHOD(OPERATION_VIEWS, false),
     RIG(4, 1920, 1080, 0.05, 100)},
    {"rays/specks", "rays from small objects", METHOD(OPERATION_RAYS, false),
     RIG(10, 1920, 1080, 0.001, 500), .calibrates = true},
    {"rays/bodies", "rays from large objects", METHOD(OPERATION_RAYS, false),
     RIG(4, 1920, 1080, 0.02, 200)},
    {"voxel/views", "from frames to a grid, by views", METHOD(OPERATION_VIEWS, true),
     RIG(10, 7680, 4320, 0.0005, 500), .iterations = 100},
    {"voxel/rays", "from frames to a grid, by rays", METHOD(OPERATION_RAYS, true),
     RIG(10, 7680, 4320, 0.0005, 500), .iterations = 100},
    {0},
};
