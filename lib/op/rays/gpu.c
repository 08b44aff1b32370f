/* Voxels by rays on a GPU. The host's threads make the rays of all cameras, as they do for `cpu`,
 * and send those that reach the grid. One launch then walks them. */
#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/size.h"
#include "device/gpu/gpu_tile.h"
#include "op/rays/gpu_rays.h"
#include "op/voxel/sights.h"
#include "op/voxel/sparse_grid.h"

#define BATCH_SIZE (WALK_BATCH * sizeof(rays_ray))

/* Rays are cut into legs short enough to give this many threads, which fill the largest cards. */
#define ENOUGH_THREADS (256 * KIB)

/* At a time, along the rays' main axes: a display's driver may kill work that runs for seconds. */
#define MOST_STEPS (512 * MIB)

enum {
    RAY_SLOT = SPARSE_GRID_SLOTS,
    SUM_SLOT,
};

enum {
    /* Voxels along a ray's main axis, as powers of two. A shorter leg would be mostly set-up,
     * and a longer one could meet lavapipe's limit on loops. */
    SHORTEST_LEG_BITS = 6,
    LONGEST_LEG_BITS = 10,

    TASK_BATCHES = 128, /* whose rays are sent at once: 768 KiB */
};
_Static_assert(BATCH_SIZE % GPU_ALIGNMENT == 0, "a launch may begin after any batch");

/* Of an image's values. */
struct range {
    float least;
    float greatest;
    bool are_whole;
};

struct gpu_plan {
    struct sparse_grid grid;
    struct sight_store store;

    /* The current job. */
    size_t values;
    rays_sums sums;
    uint voxel_bits; /* 2 to this is the time in which a ray passes a voxel along its main axis */
    struct range ranges[RIG_MAX_CAMERAS];
    struct ray_source sources[RIG_MAX_CAMERAS];
    size_t batches; /* of WALK_BATCH values, or fewer at the end of an image */
    size_t first_batches[RIG_MAX_CAMERAS + 1];
    struct gpu_region rays;

    /* A load is as many batches as fit. Its rays are in any order. */
    struct span load;
    atomic_size_t loaded;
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
    gpu->batches = 0;
    for (size_t i = 0; i < gpu->grid.job->count; i++) {
        const struct view *view = &gpu->grid.job->views[i];
        const struct walk_source *source = &gpu->sources[i].source;
        const struct range *range = &gpu->ranges[i];
        size_t values = spans_value_count(view->image);

        gpu->sources[i] = host_rays_source(problem, view);
        gpu->voxel_bits = (uint)ilogb(source->time_a_voxel);
        gpu->values += values;
        gpu->batches += size_div_up(values, WALK_BATCH);
        gpu->first_batches[i + 1] = gpu->batches;
        are_whole &= range->are_whole;
        least_share =
            fmin(least_share, fmaxf(range->least, problem->min_value) / greatest_divisor(source));
        total += (double)range->greatest * (double)values;
    }
    gpu->sums = sums_for(least_share, total, are_whole);
}

static int send_rays(void *context, size_t task, struct gpu_queue *queue)
{
    struct gpu_plan *gpu = context;
    size_t first = gpu->load.first + task * TASK_BATCHES;
    size_t end = size_min(first + TASK_BATCHES, gpu->load.first + gpu->load.count);
    rays_ray *rays = allocate(end - first, BATCH_SIZE);
    size_t count = 0;

    if (!rays)
        return -1;
    for (size_t batch = first, view = 0; batch < end; batch++) {
        while (gpu->first_batches[view + 1] <= batch)
            view++;
        count +=
            gpu_rays_generate(&gpu->sources[view], (batch - gpu->first_batches[view]) * WALK_BATCH,
                              gpu->sums.unit_exponent, rays + count);
    }

    size_t place = atomic_fetch_add(&gpu->loaded, count);
    gpu_write(queue, gpu_part(gpu->rays, place * sizeof *rays, count * sizeof *rays), rays);
    free(rays);
    return gpu_finish(queue);
}

/* Does nothing if that load is there. */
static int load(struct gpu_plan *gpu, struct span batches)
{
    if (batches.first == gpu->load.first && batches.count == gpu->load.count)
        return 0;
    gpu->load = batches;
    gpu->loaded = 0;
    if (gpu_finish(gpu->grid.queue) < 0)
        return -1;
    return gpu_parallel_for(gpu->grid.plan.device, size_div_up(batches.count, TASK_BATCHES),
                            send_rays, gpu);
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
    rays_walk_arguments arguments = {*tile, gpu->sums};
    size_t side = sparse_longest_side(tile);
    size_t most = size_round_down(MOST_STEPS / side, WALK_BATCH);
    uint bits = leg_bits_for(size_min(gpu->loaded, most), side);

    arguments.leg_bits = (uint)size_min(gpu->voxel_bits + bits, RAYS_LONGEST_BITS);
    launch.kernel = "rays_walk";
    launch.steps = size_min((size_t)1 << bits, side);
    launch.arguments = &arguments;
    launch.arguments_size = sizeof arguments;
    for (size_t first = 0; first < gpu->loaded; first += most) {
        if (first > 0 && gpu_finish(gpu->grid.queue) < 0)
            return -1;
        arguments.rays = (uint)size_min(most, gpu->loaded - first);
        launch.threads = arguments.rays * ((side >> bits) + 1);
        launch.regions[RAYS_RAY_REGION] =
            gpu_part(gpu->rays, first * sizeof(rays_ray), arguments.rays * sizeof(rays_ray));
        gpu_launch(gpu->grid.queue, &launch);
    }
    return 0;
}

static int walk_all(struct gpu_plan *gpu, const sparse_tile *tile, struct gpu_launch launch)
{
    const struct span all = {0, gpu->batches};

    for (struct span batches = {0}; gpu_next_part(&batches, all, gpu->rays.size / BATCH_SIZE);) {
        if (load(gpu, batches) < 0 || walk_load(gpu, tile, launch) < 0)
            return -1;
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
    const rays_sums *format = &gpu->sums;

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

    gpu->load = (struct span){0};
    gpu->rays = sight_store_get(&gpu->store, gpu->grid.plan.device, queue, RAY_SLOT,
                                gpu->batches * BATCH_SIZE, size_max(room / 4, BATCH_SIZE));
    return sparse_grid_compute(&gpu->grid, room - room / 4, gpu->sums.words * sizeof(uint32_t));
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
