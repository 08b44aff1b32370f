/* Voxels by rays, a slab of the grid at a time. A thread owns its slab and adds every ray to it in
 * order, so no sum is shared and none depends on how the grid is cut. No dense grid exists. */
#include <stdlib.h>
#include <string.h>

#include "base/pipeline.h"
#include "base/size.h"
#include "op/rays/host.h"

/* The sums of all threads, and the bounds on those of one. A ray is set up afresh for each tile, so
 * large ones are faster although they outgrow the cache. But touching new memory is slow, so tiles
 * grow with the work that has been done. */
#define ALL_TILE_VOXELS (16 * MIB)
#define LARGEST_TILE (4 * MIB)
#define FIRST_TILE (128 * KIB)
#define STEPS_A_VOXEL 4

/* The steps, by a high estimate, for which another thread is worth starting. */
#define STEPS_PER_WORKER (256 * KIB)

/* Above this many steps per voxel, scanning every sum is faster than marking those in use. */
#define CROWDED_STEPS 4

enum {
    BUNDLES_A_TASK = 32,
    SLABS_PER_WORKER = 2,
    MARKS_A_SWEEP = WALK_SWEEP / WALK_LINE
};

static const struct walk_box empty_box = {{INT64_MAX, INT64_MAX, INT64_MAX}, {0, 0, 0}};

/* The rays of neighbouring pixels that reach the grid. */
struct bundle {
    struct walk_box bounds;
    const struct ray_source *ray_source;
    size_t first; /* of its image's values */
    size_t count;
};

struct slab {
    int64_t low;
    int64_t high;
    struct runs voxels;
};

/* The memory of a walk_tile. The sums and marks are zero as far as their sizes go. */
struct worker {
    struct buffer sums;
    struct buffer marks;
    struct buffer offsets;
    struct buffer shares;
};

struct cpu_plan {
    struct op_plan plan;
    struct walk_box grid;
    uint64_t row_sums;  /* a row's voxels, in whole lines */
    uint64_t most_rows; /* of a tile */
    uint64_t tile_rows;
    uint64_t steps; /* so far, by estimate */
    struct worker *workers;
    struct slab *slabs; /* one for each slot */

    /* The current frame. */
    const struct voxel_job *job;
    struct ray_source sources[RIG_MAX_CAMERAS];
    struct buffer bundles;
    struct buffer rays; /* room for WALK_BATCH for each bundle */
    int64_t next_plane;
    int64_t end_plane;
    int64_t thickness;
    bool is_dense;
};

static void release(struct op_plan *plan)
{
    struct cpu_plan *cpu = (struct cpu_plan *)plan;

    for (unsigned i = 0; cpu->workers && i < plan->device->queues; i++) {
        buffer_free(&cpu->workers[i].sums);
        buffer_free(&cpu->workers[i].marks);
        buffer_free(&cpu->workers[i].offsets);
        buffer_free(&cpu->workers[i].shares);
    }
    for (unsigned i = 0; cpu->slabs && i < plan->device->queues * PIPELINE_SLOTS_PER_WORKER; i++)
        runs_free(&cpu->slabs[i].voxels);
    free(cpu->workers);
    free(cpu->slabs);
    buffer_free(&cpu->bundles);
    buffer_free(&cpu->rays);
}

static int init(struct op_plan *plan)
{
    struct cpu_plan *cpu = (struct cpu_plan *)plan;
    const struct device *device = plan->device;
    const struct voxel_problem *problem = plan->problem;
    const uint64_t *sides = problem->grid.counts;

    for (unsigned axis = 0; axis < 3; axis++)
        cpu->grid.high[axis] = (int64_t)sides[axis];
    cpu->row_sums = size_round_up(sides[2], WALK_LINE);
    cpu->most_rows = size_min(sides[0] * sides[1], size_clamp(ALL_TILE_VOXELS / device->queues,
                                                              WALK_LONGEST_SIDE, LARGEST_TILE) /
                                                       cpu->row_sums);
    cpu->workers = allocate(device->queues, sizeof *cpu->workers);
    cpu->slabs = allocate((size_t)device->queues * PIPELINE_SLOTS_PER_WORKER, sizeof *cpu->slabs);
    return cpu->workers && cpu->slabs ? 0 : -1;
}

static size_t bundle_count(const struct cpu_plan *cpu)
{
    return cpu->bundles.size / sizeof(struct bundle);
}

static struct bundle *bundle_at(const struct cpu_plan *cpu, size_t index)
{
    return (struct bundle *)(void *)cpu->bundles.data + index;
}

static struct ray *rays_of(const struct cpu_plan *cpu, size_t bundle)
{
    return (struct ray *)(void *)cpu->rays.data + bundle * WALK_BATCH;
}

static int generate_bundles(void *context, size_t task, unsigned worker)
{
    const struct cpu_plan *cpu = context;
    size_t end = size_min((task + 1) * BUNDLES_A_TASK, bundle_count(cpu));

    (void)worker;
    for (size_t index = task * BUNDLES_A_TASK; index < end; index++) {
        struct bundle *bundle = bundle_at(cpu, index);
        struct ray aimed[WALK_BATCH];
        struct walk walks[WALK_BATCH];
        size_t count = host_rays_generate(bundle->ray_source, bundle->first, aimed);

        count = walk_start(&bundle->ray_source->source, aimed, count, walks);
        for (size_t i = 0; i < count; i++) {
            if (walk_enclose(&walks[i], &cpu->grid, &bundle->bounds))
                rays_of(cpu, index)[bundle->count++] = *walks[i].ray;
        }
    }
    return 0;
}

static int generate_rays(struct cpu_plan *cpu)
{
    cpu->bundles.size = 0;
    for (size_t i = 0; i < cpu->job->count; i++) {
        const struct view *view = &cpu->job->views[i];
        struct bundle bundle = {.bounds = empty_box, .ray_source = &cpu->sources[i]};

        cpu->sources[i] = host_rays_source(cpu->plan.problem, view);
        for (; bundle.first < spans_value_count(view->image); bundle.first += WALK_BATCH) {
            if (buffer_append(&cpu->bundles, &bundle, sizeof bundle) < 0)
                return -1;
        }
    }
    if (buffer_prepare(&cpu->rays, bundle_count(cpu), WALK_BATCH * sizeof(struct ray)) < 0)
        return -1;
    return pool_run(cpu->plan.device->host.pool, size_div_up(bundle_count(cpu), BUNDLES_A_TASK),
                    generate_bundles, cpu);
}

static bool boxes_meet(const struct walk_box *a, const struct walk_box *b)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (a->high[axis] <= b->low[axis] || b->high[axis] <= a->low[axis])
            return false;
    }
    return true;
}

/* The first row of a box that a ray visits, or one past the box. */
static int64_t first_row(const struct cpu_plan *cpu, const struct walk_box *box)
{
    struct walk_box visited = empty_box;
    struct walk walks[WALK_BATCH];

    for (size_t index = 0; index < bundle_count(cpu); index++) {
        const struct bundle *bundle = bundle_at(cpu, index);

        if (bundle->bounds.low[1] >= visited.low[1] || !boxes_meet(&bundle->bounds, box))
            continue;

        size_t count =
            walk_start(&bundle->ray_source->source, rays_of(cpu, index), bundle->count, walks);
        for (size_t i = 0; i < count; i++)
            walk_enclose(&walks[i], box, &visited);
    }
    return visited.low[1];
}

static int add_lit(struct runs *voxels, uint64_t offset, uint64_t lit)
{
    struct buffer *table = &voxels->table;

    if (buffer_reserve(table, table->size + WALK_SWEEP * sizeof(struct run)) < 0)
        return -1;

    struct run *run = (struct run *)(void *)(table->data + table->size);
    if (table->size > 0 && lit & 1 && run[-1].offset + run[-1].length == offset)
        run--;
    else
        *run = (struct run){lit ? offset + (uint64_t)__builtin_ctzll(lit) : 0, 0};
    for (uint64_t firsts = lit & ~(lit << 1), lasts = lit & ~(lit >> 1); lasts; run++) {
        uint64_t length = offset + (uint64_t)__builtin_ctzll(lasts) + 1 - run->offset;

        voxels->values.size += (length - run->length) * sizeof(float);
        run->length = length;
        firsts &= firsts - 1;
        lasts &= lasts - 1;
        run[1] = (struct run){firsts ? offset + (uint64_t)__builtin_ctzll(firsts) : 0, 0};
    }
    table->size = (size_t)((unsigned char *)run - table->data);
    return 0;
}

/* Between its ends, a walk stays within their planes, or in a single plane within their rows. */
static int sweep(const struct cpu_plan *cpu, struct walk_tile *tile, struct runs *voxels)
{
    const struct walk_box *box = &tile->box;
    uint64_t plane_rows = (uint64_t)cpu->grid.high[1];
    uint64_t corner = (uint64_t)box->low[0] * plane_rows + (uint64_t)box->low[1];
    uint64_t unit = box->high[0] - box->low[0] > 1 ? plane_rows : 1;
    size_t first = size_round_down((uint64_t)tile->ends[0], unit) * tile->marks_a_row;
    size_t end = size_round_up((uint64_t)tile->ends[1] + 1, unit) * tile->marks_a_row;
    struct buffer *values = &voxels->values;

    for (size_t at = first; tile->crowded && at < end; at += tile->marks_a_row)
        memset(tile->marks + at, 1, cpu->row_sums / WALK_LINE);
    for (const unsigned char *mark;
         first < end && (mark = memchr(tile->marks + first, 1, end - first));) {
        size_t at = size_round_down((size_t)(mark - tile->marks), MARKS_A_SWEEP);
        size_t row = at / tile->marks_a_row;
        size_t z = at % tile->marks_a_row * WALK_LINE;

        first = at + MARKS_A_SWEEP;
        if (buffer_reserve(values, values->size + WALK_SWEEP * sizeof(float)) < 0 ||
            add_lit(voxels, (corner + row) * (uint64_t)cpu->grid.high[2] + z,
                    walk_sweep(cpu->plan.device->host.isa, tile, row, z,
                               (void *)(values->data + values->size))) < 0)
            return -1;
    }
    return 0;
}

static int accumulate_tile(const struct cpu_plan *cpu, struct walk_tile *tile, struct runs *voxels)
{
    tile->ends[0] = INT64_MAX;
    tile->ends[1] = -1;
    for (size_t index = 0; index < bundle_count(cpu); index++) {
        const struct bundle *bundle = bundle_at(cpu, index);

        if (boxes_meet(&bundle->bounds, &tile->box))
            walk_add(cpu->plan.device->host.isa, &bundle->ray_source->source, rays_of(cpu, index),
                     bundle->count, tile);
    }
    return tile->ends[1] < 0 ? 0 : sweep(cpu, tile, voxels);
}

static int extend_zeros(struct buffer *buffer, size_t size, size_t capacity)
{
    if (buffer_reserve(buffer, capacity) < 0)
        return -1;
    if (size > buffer->size) {
        memset(buffer->data + buffer->size, 0, size - buffer->size);
        buffer->size = size;
    }
    return 0;
}

static int make_tile(const struct cpu_plan *cpu, struct worker *worker, struct walk_tile *tile)
{
    const int64_t *sides = cpu->grid.high;
    size_t row_size = cpu->row_sums * sizeof(double);
    size_t marks_a_row = size_round_up(cpu->row_sums, WALK_SWEEP) / WALK_LINE;

    /* With an odd count, the lines of a row fall in different sets of the cache. */
    size_t rows = size_min(cpu->tile_rows, (uint64_t)(cpu->thickness * sides[1])) | 1;
    size_t most = cpu->most_rows | 1;
    size_t steps = (size_t)(sides[0] + sides[1] + sides[2]) * WALK_LANES;

    if (extend_zeros(&worker->sums, rows * row_size, most * row_size) < 0 ||
        extend_zeros(&worker->marks, rows * marks_a_row, most * marks_a_row) < 0 ||
        buffer_prepare(&worker->offsets, 2 * steps, sizeof(uint32_t)) < 0 ||
        buffer_prepare(&worker->shares, steps, sizeof *tile->shares) < 0)
        return -1;
    *tile = (struct walk_tile){.sums = (void *)worker->sums.data,
                               .layer = rows * WALK_LINE,
                               .marks = worker->marks.data,
                               .marks_a_row = marks_a_row,
                               .crowded = cpu->is_dense,
                               .sum_offsets = (void *)worker->offsets.data,
                               .mark_offsets = (uint32_t *)(void *)worker->offsets.data + steps,
                               .shares = (void *)worker->shares.data};
    return 0;
}

/* Reserved memory costs nothing until it is touched, while growing would touch twice as much. */
static int predict_density(struct runs *voxels, size_t count)
{
    if (buffer_reserve(&voxels->values, (count + WALK_SWEEP) * sizeof(float)) < 0)
        return -1;
    return buffer_reserve(&voxels->table, (count / 2 + WALK_SWEEP) * sizeof(struct run));
}

/* A plane that is larger than a tile is done in bands of rows, of which the empty are skipped. */
static int compute_slab(void *context, unsigned slot, unsigned worker)
{
    const struct cpu_plan *cpu = context;
    struct slab *slab = &cpu->slabs[slot];
    const int64_t *sides = cpu->grid.high;
    int64_t band = (int64_t)cpu->tile_rows;
    struct walk_tile tile;
    struct walk_box rest = {{slab->low, 0, 0}, {slab->high, sides[1], sides[2]}};
    struct runs *voxels = &slab->voxels;

    runs_clear(voxels);
    if (make_tile(cpu, &cpu->workers[worker], &tile) < 0 ||
        (cpu->is_dense && predict_density(voxels, cpu->tile_rows * cpu->row_sums) < 0))
        return -1;
    while (rest.low[1] < sides[1]) {
        if (band < sides[1] && (rest.low[1] = first_row(cpu, &rest)) >= sides[1])
            break;
        tile.box = rest;
        rest.low[1] += band;
        tile.box.high[1] = rest.low[1] < sides[1] ? rest.low[1] : sides[1];
        if (accumulate_tile(cpu, &tile, voxels) < 0)
            return -1;
    }
    return 0;
}

static int next_slab(void *context, unsigned slot, bool *ended)
{
    struct cpu_plan *cpu = context;
    struct slab *slab = &cpu->slabs[slot];

    *ended = cpu->next_plane >= cpu->end_plane;
    slab->low = cpu->next_plane;
    slab->high =
        cpu->end_plane - slab->low > cpu->thickness ? slab->low + cpu->thickness : cpu->end_plane;
    cpu->next_plane = slab->high;
    return 0;
}

static int emit_slab(void *context, unsigned slot)
{
    const struct cpu_plan *cpu = context;

    return cpu->job->emit(cpu->job->context, &cpu->slabs[slot].voxels);
}

/* Finds the planes that rays visit, and returns how many workers should share them. */
static unsigned plan_slabs(struct cpu_plan *cpu)
{
    const int64_t *sides = cpu->grid.high;
    uint64_t rays = 0;

    cpu->next_plane = sides[0];
    cpu->end_plane = 0;
    for (size_t index = 0; index < bundle_count(cpu); index++) {
        const struct walk_box *bounds = &bundle_at(cpu, index)->bounds;

        rays += bundle_at(cpu, index)->count;
        cpu->next_plane = bounds->low[0] < cpu->next_plane ? bounds->low[0] : cpu->next_plane;
        cpu->end_plane = bounds->high[0] > cpu->end_plane ? bounds->high[0] : cpu->end_plane;
    }

    uint64_t steps = rays * (uint64_t)(sides[0] + sides[1] + sides[2]);
    uint64_t workers = size_clamp(steps / STEPS_PER_WORKER, 1, cpu->plan.device->queues);
    uint64_t planes = rays > 0 ? (uint64_t)(cpu->end_plane - cpu->next_plane) : 0;

    cpu->is_dense = steps / CROWDED_STEPS > planes * (uint64_t)(sides[1] * sides[2]);
    cpu->steps = size_min(cpu->steps + steps, SIZE_LIMIT);
    cpu->tile_rows = size_clamp(size_max(cpu->steps / STEPS_A_VOXEL, FIRST_TILE) / cpu->row_sums, 1,
                                cpu->most_rows);

    uint64_t fitting = cpu->tile_rows / (uint64_t)sides[1];
    cpu->thickness = (int64_t)size_clamp(
        size_div_up(planes, workers > 1 ? workers * SLABS_PER_WORKER : 1), 1, fitting);
    return (unsigned)workers;
}

static void keep_to_planes(struct cpu_plan *cpu, struct span planes)
{
    if (planes.count == 0)
        return;
    cpu->next_plane = (int64_t)size_max((uint64_t)cpu->next_plane, planes.first);
    cpu->end_plane = (int64_t)size_min((uint64_t)cpu->end_plane, planes.first + planes.count);
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_job *job = data;
    struct cpu_plan *cpu = (struct cpu_plan *)plan;

    (void)queue;
    cpu->job = job;
    if (generate_rays(cpu) < 0)
        return -1;

    const struct pipeline stages = {next_slab, compute_slab, emit_slab, cpu, plan_slabs(cpu)};
    keep_to_planes(cpu, job->planes);
    return pipeline_run(&stages, plan->device->host.pool);
}

const struct implementation rays_cpu = {
    .unsupported = host_rays_unsupported,
    .plan_size = sizeof(struct cpu_plan),
    .init = init,
    .release = release,
    .run = run,
};
