/* A grid from a set of frames: from the cameras' motion, or all the way from their images.
 *
 * `ref` would take minutes for a whole grid, so it makes only the windows around two balls. */
#include "op/voxel/bench.h"

#include <inttypes.h>
#include <string.h>

#include "op/bench/test_scene.h"
#include "op/motion/operation.h"
#include "op/rays/operation.h"
#include "op/views/operation.h"

enum {
    WINDOWS = 2,
    WINDOW_SIDE = 20,
    WINDOW_VOLUME = WINDOW_SIDE * WINDOW_SIDE * WINDOW_SIDE
};

/* A small cube of the grid, in which its sparse voxels are collected to be checked. */
struct grid_window {
    uint64_t grid_side;
    uint64_t side;
    uint64_t corner[3];
    uint64_t first; /* the offsets in the grid between which it lies */
    uint64_t end;
    float values[WINDOW_VOLUME];
};

/* Where the voxels of a run are collected. */
struct window_list {
    struct grid_window *windows;
    size_t count;
};

struct camera_input {
    struct buffer video; /* two frames, which take turns */
    struct op_plan *plan;
    struct runs motion;
    struct spans image;
};

struct voxel_trial {
    struct trial trial;
    struct test_scene scene;
    const struct voxel_variant *variant;
    struct voxel_problem problem;
    struct op_plan *plan;
    struct grid_window found[WINDOWS];
    struct grid_window expected[WINDOWS];

    struct motion_problem motion_problem;
    struct camera_input inputs[RIG_MAX_CAMERAS];
    struct view views[RIG_MAX_CAMERAS];
    size_t runs;
};

/* Empties a window, and puts it around a place in a cubic grid whose voxels have side 1. */
static void window_open(struct grid_window *window, uint64_t grid_side, struct vector center)
{
    *window = (struct grid_window){grid_side, size_min(grid_side, WINDOW_SIDE)};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t low = (uint64_t)fmax(center.at[axis] - WINDOW_SIDE / 2.0, 0);

        window->corner[axis] = size_min(low, grid_side - window->side);
    }
    window->first = window->corner[0] * grid_side * grid_side;
    window->end = window->first + window->side * grid_side * grid_side;
}

/* The window as a grid of its own. */
static struct voxel_grid window_grid(const struct grid_window *window)
{
    const uint64_t *corner = window->corner;

    return (struct voxel_grid){{window->side, window->side, window->side},
                               {{(double)corner[0], (double)corner[1], (double)corner[2]}},
                               1};
}

/* Keeps those of some consecutive voxels that lie in it. */
static void window_take(struct grid_window *window, uint64_t offset, const float *values,
                        size_t count)
{
    uint64_t begin = size_max(offset, window->first);
    uint64_t end = size_min(offset + count, window->end);

    if (begin >= end)
        return;
    for (uint64_t line = begin / window->grid_side; line * window->grid_side < end; line++) {
        uint64_t x = line / window->grid_side - window->corner[0];
        uint64_t y = line % window->grid_side - window->corner[1]; /* wraps round below it */
        uint64_t start = line * window->grid_side + window->corner[2];

        for (uint64_t at = size_max(start, begin);
             y < window->side && at < size_min(start + window->side, end); at++)
            window->values[(x * window->side + y) * window->side + at - start] =
                values[at - offset];
    }
}

/* The norm of the difference may be `tolerance` times that of what is expected. */
static int window_compare(const struct grid_window *found, const struct grid_window *expected,
                          double tolerance)
{
    double error = 0;
    double norm = 0;

    for (size_t i = 0; i < WINDOW_VOLUME; i++) {
        error += pow((double)found->values[i] - expected->values[i], 2);
        norm += pow(expected->values[i], 2);
    }
    if (sqrt(error) <= tolerance * sqrt(norm))
        return 0;
    return fail_wrong("found the voxels from [%" PRIu64 ",%" PRIu64 ",%" PRIu64
                      "] off by %.3g in norm, expected at most %.3g",
                      found->corner[0], found->corner[1], found->corner[2], sqrt(error),
                      tolerance * sqrt(norm));
}

static void describe(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;
    const struct voxel_variant *variant = trial->variant;
    const struct bench_sizes *sizes = &trial->sizes;
    size_t pixels = sizes->image[0] * sizes->image[1];
    double all = (double)(pixels * sizes->cameras);

    voxel->variant = variant;

    /* The settings are vvoxel's defaults. */
    voxel->problem = (struct voxel_problem){
        .grid = {{sizes->grid, sizes->grid, sizes->grid}, .voxel = 1},
        .slack = 1,
        .min_value = 0.001F,
        .cameras = sizes->cameras,
        .lit_pixels = sizes->cameras * test_scene_moving_pixels(sizes),
    };
    trial_use(trial, variant->method, &voxel->problem);
    trial->work = (struct amounts){.pixels = all, .frame_sets = 1};
    if (!variant->from_images)
        return;
    voxel->motion_problem = (struct motion_problem){MOTION_DIFF, DTYPE_U8, pixels};
    trial_use(trial, &motion_operation, &voxel->motion_problem);
    trial->work.read = 2 * all;
    trial->work.kept = all;
}

/* This is timed with the method, so runs that all miss the window's planes are not read. */
static void window_take_runs(struct grid_window *window, const struct runs *voxels)
{
    const struct run *table = runs_table(voxels);
    const float *values = (const void *)voxels->values.data;
    size_t count = runs_count(voxels);

    if (count == 0 || table[count - 1].offset + table[count - 1].length <= window->first)
        return;
    for (size_t i = 0; i < count && table[i].offset < window->end; i++) {
        window_take(window, table[i].offset, values, table[i].length);
        values += table[i].length;
    }
}

static int take_voxels(void *context, const struct runs *voxels)
{
    const struct window_list *list = context;

    for (size_t i = 0; i < list->count; i++)
        window_take_runs(&list->windows[i], voxels);
    return 0;
}

static int project(struct op_plan *plan, const struct view *views, size_t count,
                   struct window_list list)
{
    const struct voxel_job job = {
        .views = views,
        .count = count,
        .least = count > 3 ? 3 : size_min(count, 2),
        .at_least_half = true,
        .emit = take_voxels,
        .context = &list,
    };
    return op_plan_run(plan, &job, 0);
}

static int make_window(struct voxel_trial *voxel, size_t index)
{
    struct grid_window *found = &voxel->found[index];
    struct window_list expected = {&voxel->expected[index], 1};
    struct voxel_problem problem = voxel->problem;

    window_open(found, voxel->trial.sizes.grid, voxel->scene.balls[index]);
    window_open(expected.windows, found->side, (struct vector){{0}});
    problem.grid = window_grid(found);

    struct op_plan *plan = op_plan_new(voxel->variant->method, voxel->trial.reference, &problem);
    int status = plan ? project(plan, voxel->scene.views, voxel->scene.count, expected) : -1;
    op_plan_free(plan);
    return status;
}

static int open_input(struct voxel_trial *voxel, size_t index)
{
    struct camera_input *input = &voxel->inputs[index];

    voxel->views[index].image = &input->image;
    if (test_scene_frames(&voxel->trial, &voxel->scene.views[index], 2, &input->video) < 0)
        return -1;
    input->plan = op_plan_new(&motion_operation, voxel->trial.device, &voxel->motion_problem);
    return input->plan ? 0 : -1;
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
    for (size_t i = 0; voxel->variant->from_images && i < voxel->scene.count; i++) {
        if (open_input(voxel, i) < 0)
            return -1;
    }
    voxel->plan = op_plan_new(voxel->variant->method, trial->device, &voxel->problem);
    return voxel->plan ? 0 : -1;
}

static int find_motion(const struct voxel_trial *voxel, struct camera_input *input)
{
    size_t pixels = voxel->motion_problem.pixels;
    const struct motion_job job = {
        .mode = MOTION_DIFF,
        .dtype = DTYPE_U8,
        .now = input->video.data + (voxel->runs + 1) % 2 * pixels,
        .others = {input->video.data + voxel->runs % 2 * pixels},
        .threshold = TEST_SCENE_THRESHOLD,
        .now_serial = voxel->runs + 2,
        .other_serials = {voxel->runs + 1},
    };
    struct block spent = {0};

    if (op_plan_run(input->plan, &(struct motion_request){job, &spent, &input->motion}, 0) < 0)
        return -1;
    return test_scene_spans(&input->motion, voxel->trial.sizes.image[0], &input->image);
}

static int run(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;

    for (size_t i = 0; voxel->variant->from_images && i < voxel->scene.count; i++) {
        if (find_motion(voxel, &voxel->inputs[i]) < 0)
            return -1;
    }
    voxel->runs++;
    return project(voxel->plan, voxel->views, voxel->scene.count,
                   (struct window_list){voxel->found, WINDOWS});
}

/* A ray that grazes a voxel may cross it in a window and miss it in the grid, whose ticks are
 * longer. On a GPU the edge of a footprint may also fall on the next pixel. */
static double tolerance_of(const struct voxel_trial *voxel)
{
    return voxel->variant->method == &rays_operation || device_is_gpu(voxel->trial.device) ? 0.02
                                                                                           : 0;
}

static int check(struct trial *trial)
{
    struct voxel_trial *voxel = (struct voxel_trial *)trial;

    for (size_t i = 0; i < voxel->scene.count; i++) {
        if (test_scene_check(&voxel->scene.views[i], voxel->views[i].image) < 0)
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

    op_plan_free(voxel->plan);
    for (struct camera_input *input = voxel->inputs; input < voxel->inputs + voxel->scene.count;
         input++) {
        op_plan_free(input->plan);
        buffer_free(&input->video);
        runs_free(&input->motion);
        spans_free(&input->image);
    }
    test_scene_free(&voxel->scene);
}

const struct benchmark voxel_benchmark = {
    sizeof(struct voxel_trial), TARGET_ANY, describe, start, run, check, stop};

const struct bench_case voxel_pipeline_benchmarks[] = {
    {"voxel/views", "from frames to a grid, by views", VOXEL_METHOD(views, true),
     VOXEL_RIG(10, 7680, 4320, 0.0005, 500), .iterations = 100},
    {"voxel/rays", "from frames to a grid, by rays", VOXEL_METHOD(rays, true),
     VOXEL_RIG(10, 7680, 4320, 0.0005, 500), .iterations = 100},
    {0},
};
