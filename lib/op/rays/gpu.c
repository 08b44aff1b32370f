/* Voxels by rays on a GPU. The cameras' pixels go there side by side, and those that send a ray
 * into the grid are packed into bundles. One launch then walks the bundles of all cameras. */
#include <float.h>

#include "base/size.h"
#include "kernels/voxel/gpu/rays.h"
#include "op/rays/host.h"
#include "op/voxel/sights.h"
#include "op/voxel/sparse_grid.h"

#define RAY_SIZE (RAYS_WORDS * sizeof(uint32_t))

/* Rays are cut into legs short enough to give this many threads, which fill the largest cards. */
#define ENOUGH_THREADS (256 * KIB)

/* At a time, along the rays' main axes: a display's driver may kill work that runs for seconds. */
#define MOST_STEPS (512 * MIB)

enum {
    VIEW_SLOT = SPARSE_GRID_SLOTS,
    RAY_SLOT,
    SUM_SLOT,
};

enum {
    /* Voxels along a ray's main axis, as powers of two. A shorter leg would be mostly set-up,
     * and a longer one could meet lavapipe's limit on loops. */
    SHORTEST_LEG_BITS = 6,
    LONGEST_LEG_BITS = 10,

    BUNDLE_GRAIN = GPU_ALIGNMENT / RAY_SIZE,
};
_Static_assert(RAYS_ATTENUATION < SIGHT_DOUBLES, "a record holds a view");

/* Of an image's values. */
struct range {
    float least;
    float greatest;
    bool are_whole;
};

/* The rays of some of a view's values. */
struct bundle {
    size_t view;
    size_t first;
    size_t end;
    size_t place; /* in rays */
};

struct gpu_plan {
    struct sparse_grid grid;
    struct sight_store store;

    /* The current job. */
    size_t values;
    rays_walk_arguments arguments;
    struct sight sights[RIG_MAX_CAMERAS];
    struct range ranges[RIG_MAX_CAMERAS];
    struct gpu_region views;
    struct gpu_region rays;

    /* A load is as many bundles as fit. */
    struct bundle bundles[RIG_MAX_CAMERAS];
    size_t loaded; /* rays, with the gaps among them */
    bool has_all;  /* one load is enough, and is there */
};

static const char *unsupported(const void *problem)
{
    const char *reason = host_rays_unsupported(problem);

    return reason ? reason : sparse_grid_unsupported(problem);
}

static int find_range(void *context, size_t view, unsigned worker)
{
    struct gpu_plan *gpu = context;
    const struct spans *image = gpu->grid.job->views[view].image;
    const float *values = spans_values(image);
    struct range range = {FLT_MAX, 0, true};

    (void)worker;
    for (size_t i = 0; i < spans_value_count(image); i++) {
        range.least = values[i] < range.least ? values[i] : range.least;
        range.greatest = values[i] > range.greatest ? values[i] : range.greatest;
        range.are_whole &= values[i] + 0x1p23F - 0x1p23F == values[i];
    }
    gpu->ranges[view] = range;
    return 0;
}

/* What divides a value at the far end of the grid, at most. */
static double greatest_divisor(const struct walk_source *source)
{
    double distance = 0;

    for (unsigned axis = 0; axis < 3; axis++)
        distance += fabs(source->origin[axis]) + (double)source->sides[axis];
    return 1 + source->attenuation * distance;
}

/* The least share keeps a float's digits, and the sum of all cannot overflow. */
static rays_sums sums_for(double least_share, double total, bool are_whole)
{
    int unit = are_whole ? 0 : ilogb(fmax(least_share, FLT_TRUE_MIN)) - FLT_MANT_DIG;
    int bits = ilogb(fmax(total, FLT_TRUE_MIN)) + 2 - unit;

    return (rays_sums){bits > 32 ? (uint)(bits + 31) / 32 : 1, unit};
}

static void take_views(struct gpu_plan *gpu)
{
    const struct voxel_problem *problem = gpu->grid.problem;
    bool are_whole = problem->attenuation == 0;
    double least_share = FLT_MAX;
    double total = 0;

    gpu->values = 0;
    for (size_t i = 0; i < gpu->grid.job->count; i++) {
        const struct view *view = &gpu->grid.job->views[i];
        const struct ray_source ray_source = host_rays_source(problem, view);
        const struct range *range = &gpu->ranges[i];
        struct sight *sight = &gpu->sights[i];

        *sight = sight_of(&view->camera.lens);
        memcpy(&sight->at[RAYS_AXES], ray_source.axes, sizeof ray_source.axes);
        memcpy(&sight->at[RAYS_ORIGIN], ray_source.source.origin, sizeof ray_source.source.origin);
        sight->at[RAYS_ATTENUATION] = ray_source.source.attenuation;
        gpu->arguments.voxel_bits = (uint)ilogb(ray_source.source.time_a_voxel);
        gpu->values += spans_value_count(view->image);
        are_whole &= range->are_whole;
        least_share = fmin(least_share, fmaxf(range->least, problem->min_value) /
                                            greatest_divisor(&ray_source.source));
        total += (double)range->greatest * (double)spans_value_count(view->image);
    }
    gpu->arguments.sums = sums_for(least_share, total, are_whole);
}

/* In rays. A bundle's first place holds its count. */
static size_t bundle_length(size_t values)
{
    return size_round_up(values + 1, BUNDLE_GRAIN);
}

static int generate_bundle(void *context, size_t index, struct gpu_queue *queue)
{
    const struct gpu_plan *gpu = context;
    const struct bundle *bundle = &gpu->bundles[index];
    struct gpu_region rays = gpu_part(gpu->rays, bundle->place * RAY_SIZE,
                                      bundle_length(bundle->end - bundle->first) * RAY_SIZE);
    rays_aim_arguments arguments = {.view = (uint)bundle->view,
                                    .min_value = gpu->grid.problem->min_value};
    struct pixel_work work = {
        .image = gpu->grid.job->views[bundle->view].image,
        .first = bundle->first,
        .end = bundle->end,
        .launch = {"rays_aim", 0, &arguments, sizeof arguments, {[2] = gpu->views, [3] = rays}},
        .pixels = &arguments.pixels,
        .output = rays,
    };

    memcpy(arguments.sides, gpu->arguments.sides, sizeof arguments.sides);
    return sights_run(queue, &work);
}

/* Loads the rays from `next` on, and moves it past them. */
static int load(struct gpu_plan *gpu, struct bundle *next)
{
    size_t room = size_round_down(gpu->rays.size / RAY_SIZE, BUNDLE_GRAIN);
    size_t count = 0;

    for (next->place = 0; next->view < gpu->grid.job->count; next->view++, next->first = 0) {
        size_t values = spans_value_count(gpu->grid.job->views[next->view].image);

        if (values > 0 && next->place < room) {
            next->end = size_min(values, next->first + room - next->place - 1);
            gpu->bundles[count++] = *next;
            next->place += bundle_length(next->end - next->first);
            next->first = next->end;
        }
        if (next->first < values)
            break;
    }
    gpu->loaded = next->place;
    if (gpu_finish(gpu->grid.queue) < 0)
        return -1;
    return gpu_parallel_for(gpu->grid.plan.device, count, generate_bundle, gpu);
}

static uint leg_bits_for(size_t rays, size_t side)
{
    uint bits = SHORTEST_LEG_BITS;

    while (bits < LONGEST_LEG_BITS && rays * ((side >> (bits + 1)) + 1) >= ENOUGH_THREADS)
        bits++;
    return bits;
}

static int walk_load(const struct gpu_plan *gpu, const sparse_tile *tile, struct gpu_launch launch)
{
    rays_walk_arguments arguments = gpu->arguments;
    size_t side = sparse_longest_side(tile);
    size_t most = size_round_down(MOST_STEPS / side, BUNDLE_GRAIN);
    uint bits = leg_bits_for(size_min(gpu->loaded, most), side);

    arguments.tile = *tile;
    arguments.leg_bits = (uint)size_min(arguments.voxel_bits + bits, RAYS_LONGEST_BITS);
    launch.kernel = "rays_walk";
    launch.steps = size_min((size_t)1 << bits, side);
    launch.arguments = &arguments;
    launch.arguments_size = sizeof arguments;
    launch.regions[RAYS_VIEW_REGION] = gpu->views;
    for (size_t first = 0; first < gpu->loaded; first += most) {
        if (first > 0 && gpu_finish(gpu->grid.queue) < 0)
            return -1;
        arguments.rays = (uint)size_min(most, gpu->loaded - first);
        launch.threads = arguments.rays * ((side >> bits) + 1);
        launch.regions[RAYS_RAY_REGION] =
            gpu_part(gpu->rays, first * RAY_SIZE, arguments.rays * RAY_SIZE);
        gpu_launch(gpu->grid.queue, &launch);
    }
    return 0;
}

static int walk_all(struct gpu_plan *gpu, const sparse_tile *tile, struct gpu_launch launch)
{
    struct bundle next = {0};

    for (bool is_first = true; next.view < gpu->grid.job->count; is_first = false) {
        if ((!gpu->has_all && load(gpu, &next) < 0) || walk_load(gpu, tile, launch) < 0)
            return -1;
        gpu->has_all |= is_first && next.view == gpu->grid.job->count;
        if (gpu->has_all)
            break;
    }
    return 0;
}

static int estimate(void *context, const sparse_tile *tile, struct sparse_estimate *found)
{
    const struct gpu_plan *gpu = context;

    found->visits = gpu->values * sparse_longest_side(tile);
    return 0;
}

static int pass(void *context, const sparse_tile *tile, struct gpu_launch launch, size_t lit)
{
    struct gpu_plan *gpu = context;
    const rays_sums *format = &gpu->arguments.sums;

    if (tile->pass != SPARSE_VALUES)
        return walk_all(gpu, tile, launch);

    struct gpu_region sums =
        gpu_scratch(gpu->grid.queue, SUM_SLOT, lit * format->words * sizeof(uint32_t));
    const struct gpu_launch total = {
        "rays_total", lit, format, sizeof *format, {sums, launch.regions[SPARSE_VALUE_REGION]}};
    launch.regions[SPARSE_VALUE_REGION] = sums;
    gpu_zero(gpu->grid.queue, sums);
    if (walk_all(gpu, tile, launch) < 0)
        return -1;
    gpu_launch(gpu->grid.queue, &total);
    return 0;
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct gpu_plan *gpu = context;
    size_t most_rays =
        size_round_up(gpu->values, BUNDLE_GRAIN) + gpu->grid.job->count * BUNDLE_GRAIN;

    gpu->has_all = false;
    gpu->rays = sight_store_get(&gpu->store, gpu->grid.plan.device, queue, RAY_SLOT,
                                most_rays * RAY_SIZE, room / 4);
    gpu->views = gpu_scratch(queue, VIEW_SLOT, gpu->grid.job->count * sizeof gpu->sights[0]);
    gpu_write(queue, gpu->views, gpu->sights);
    return sparse_grid_compute(&gpu->grid, room - room / 4,
                               gpu->arguments.sums.words * sizeof(uint32_t));
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_job *job = data;
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    (void)queue;
    gpu->grid.job = job;
    gpu->grid.done = 0;
    if (pool_run(plan->device->host.pool, job->count, find_range, gpu) < 0)
        return -1;
    take_views(gpu);
    return gpu->values > 0 ? gpu_in_tiles(gpu->grid.queue, attempt, gpu) : 0;
}

static void release(struct op_plan *plan)
{
    sparse_grid_release(plan);
    gpu_buffer_free(((struct gpu_plan *)plan)->store.buffer);
}

static int init(struct op_plan *plan)
{
    static const struct sparse_method method = {estimate, pass};
    const struct voxel_problem *problem = plan->problem;
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    for (unsigned axis = 0; axis < 3; axis++)
        gpu->arguments.sides[axis] = (uint)problem->grid.counts[axis];
    return sparse_grid_init(plan, &method);
}

const struct implementation rays_gpu = {
    .unsupported = unsupported,
    .features = sparse_grid_features,
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .run = run,
    .wants_batches = true,
};
