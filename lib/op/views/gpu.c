/* Voxels by views on a GPU. Cells are cut up level by level, and one is dropped as soon as too few
 * cameras can see motion in it. The voxels that are left are then evaluated for every camera. */
#include <stdlib.h>

#include "base/size.h"
#include "op/views/area_tables.h"
#include "op/views/gpu_cameras.h"
#include "op/voxel/sparse_grid.h"

#define CELL_SIZE sizeof(quad)
#define LEAF_VOXELS ((size_t)VIEWS_LEAF_SIDE * VIEWS_LEAF_SIDE * VIEWS_LEAF_SIDE)
#define LEAF_SIZE (2 * CELL_SIZE + LEAF_VOXELS * sizeof(float))
#define CARRY_SIZE (2 * sizeof(uint64_t))
#define QUESTION_SIZE (sizeof(float) + 2 * sizeof(quad)) /* an evidence, an area and a doubt */

/* Of a level: a display's driver may kill work that runs for seconds. */
#define MOST_CELLS (512 * KIB)

enum {
    SIGHT_SLOT = SPARSE_GRID_SLOTS + AREA_TABLES_SLOTS,
    CELL_SLOT, /* and the next: levels take turns */
    EVIDENCE_SLOT = CELL_SLOT + 2,
    CANDIDATE_SLOT,
};
_Static_assert((int)CANDIDATE_SLOT < (int)GPU_SCRATCH_SLOTS, "a queue has enough slots");

enum {
    /* Along each side. A level costs a round trip, but among scattered noise to skip one costs
     * several times the arithmetic. A card has threads to spare for the first. */
    PARTS = 2,
    MOST_FIRST_PARTS = 32,

    LEAST_ASKED = 8,
};

struct cells {
    struct gpu_region list;
    uint32_t count;
    unsigned slot;
};

struct gpu_plan {
    struct sparse_grid grid;
    struct area_tables areas;

    /* The current job. */
    views_quorum quorum;
    float slack;
    uint32_t view_records[RIG_MAX_CAMERAS][SIGHT_WORDS];
    double camera_records[RIG_MAX_CAMERAS + 1][SIGHT_REALS];
    struct gpu_region views;
    struct gpu_region cameras;
    size_t most_cells;
    size_t most_evaluated; /* candidates at a time */

    /* The current tile. */
    struct cells cells;
    struct gpu_region values; /* of the candidates */
};

static struct gpu_launch launch_on_cells(const struct gpu_plan *gpu, const char *kernel,
                                         size_t threads, struct gpu_region output)
{
    return (struct gpu_launch){kernel, threads,
                               .regions = {
                                   [VIEWS_SIGHT_REGION] = gpu->views,
                                   [VIEWS_MAP_REGION] = gpu->areas.maps,
                                   [VIEWS_TABLE_REGION] = gpu->areas.tables,
                                   [VIEWS_CELL_REGION] = gpu->cells.list,
                                   [VIEWS_OUTPUT_REGION] = output,
                               }};
}

/* Replaces the cells with those of their parts that may be lit. */
static int cull(struct gpu_plan *gpu, const sparse_tile *tile, size_t parts, size_t side)
{
    size_t threads = gpu->cells.count * parts * parts * parts;
    const views_cull_arguments arguments = {
        .tile = *tile,
        .quorum = gpu->quorum,
        .load = gpu->areas.loads == 1 ? gpu->areas.load : (areas_load){0},
        .parts = (uint)parts,
        .side = (uint)side,
        .room = (uint)size_min(threads, gpu->most_cells),
        .slack = gpu->slack,
    };
    unsigned slot = gpu->cells.slot == CELL_SLOT ? CELL_SLOT + 1 : CELL_SLOT;
    struct gpu_region list = gpu_scratch(gpu->grid.queue, slot, (1 + arguments.room) * CELL_SIZE);
    struct gpu_region count = gpu_part(list, 0, sizeof gpu->cells.count);
    struct gpu_launch launch = launch_on_cells(gpu, "views_cull", threads, list);

    launch.arguments = &arguments;
    launch.arguments_size = sizeof arguments;
    launch.steps = gpu->quorum.views;
    gpu->cells = (struct cells){list, 0, slot};
    gpu_zero(gpu->grid.queue, count);
    gpu_launch(gpu->grid.queue, &launch);
    gpu_read(gpu->grid.queue, count, &gpu->cells.count);
    if (gpu_finish(gpu->grid.queue) < 0)
        return -1;
    if (gpu->cells.count > threads)
        return check_fail(gpu->grid.plan.check, "found an impossible count of cells");
    return 0;
}

/* Stops at a level whose cells do not fit. */
static int find_leaves(struct gpu_plan *gpu, const sparse_tile *tile)
{
    static const quad root[] = {{1}, {0}};
    size_t longest = sparse_longest_side(tile);
    size_t side = VIEWS_LEAF_SIDE;

    while (side * MOST_FIRST_PARTS < longest)
        side *= PARTS;
    gpu->cells = (struct cells){gpu_scratch(gpu->grid.queue, CELL_SLOT, sizeof root), 1, CELL_SLOT};
    gpu_write(gpu->grid.queue, gpu->cells.list, root);
    for (size_t parts = size_div_up(longest, side);
         side >= VIEWS_LEAF_SIDE && gpu->cells.count > 0 && gpu->cells.count <= gpu->most_cells;
         parts = PARTS, side /= PARTS) {
        if (cull(gpu, tile, parts, side) < 0)
            return -1;
    }
    return 0;
}

static int fetch_and_settle(const struct gpu_plan *gpu, struct gpu_region there, quad *doubts)
{
    size_t count = there.size / sizeof *doubts;

    gpu_read(gpu->grid.queue, there, doubts);
    if (gpu_finish(gpu->grid.queue) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (doubts[i].w >= gpu->quorum.views)
            return check_fail(gpu->grid.plan.check, "found an impossible view");
    }
    if (gpu_cameras_settle(gpu->grid.plan.device->host.pool, gpu->grid.problem, gpu->grid.job,
                           doubts, count) < 0)
        return -1;
    gpu_write(gpu->grid.queue, there, doubts);
    return 0;
}

static int settle_on_host(const struct gpu_plan *gpu, struct gpu_region list, size_t questions)
{
    uint32_t count = 0;

    gpu_read(gpu->grid.queue, gpu_part(list, 0, sizeof count), &count);
    if (gpu_finish(gpu->grid.queue) < 0)
        return -1;
    if (count > questions)
        return check_fail(gpu->grid.plan.check, "found an impossible count of footprints");
    if (count == 0)
        return 0;

    quad *doubts = allocate(count, sizeof *doubts);
    if (!doubts)
        return -1;

    int status = fetch_and_settle(gpu, gpu_part(list, CELL_SIZE, count * CELL_SIZE), doubts);
    free(doubts);
    return status;
}

/* `launch` is that of views_ask. */
static int find_areas(const struct gpu_plan *gpu, struct gpu_launch launch)
{
    struct gpu_region doubts = launch.regions[VIEWS_DOUBT_REGION];

    launch.kernel = "views_project";
    gpu_zero(gpu->grid.queue, gpu_part(doubts, 0, sizeof(uint32_t)));
    gpu_launch(gpu->grid.queue, &launch);
    if (!(gpu->grid.plan.device->facts.features & FEATURE_F64))
        return settle_on_host(gpu, doubts, launch.threads);
    launch.kernel = "views_settle";
    launch.regions[VIEWS_CAMERA_REGION] = gpu->cameras;
    gpu_launch(gpu->grid.queue, &launch);
    return 0;
}

/* Cuts one slot of scratch into regions of these sizes. */
static void share_slot(const struct gpu_plan *gpu, unsigned slot, const size_t *sizes, size_t count,
                       struct gpu_region *regions)
{
    size_t total = 0;

    for (size_t i = 0; i < count; i++) {
        regions[i] = (struct gpu_region){NULL, size_round_up(total, GPU_ALIGNMENT), sizes[i]};
        total = regions[i].offset + sizes[i];
    }

    struct gpu_region memory = gpu_scratch(gpu->grid.queue, slot, total);
    for (size_t i = 0; i < count; i++)
        regions[i] = gpu_part(memory, regions[i].offset, sizes[i]);
}

/* Gives some of the candidates their values. */
static int evaluate(struct gpu_plan *gpu, const sparse_tile *tile, size_t first, size_t count)
{
    views_ask_arguments arguments = {*tile, gpu->quorum, .first = (uint)first, (uint)count,
                                     .slack = gpu->slack};
    size_t questions = count * gpu->grid.job->count;
    const size_t sizes[] = {questions * sizeof(float), questions * sizeof(quad),
                            (1 + questions) * CELL_SIZE, count * CARRY_SIZE};
    struct gpu_region parts[COUNT_OF(sizes)];

    share_slot(gpu, EVIDENCE_SLOT, sizes, COUNT_OF(sizes), parts);

    struct gpu_launch launch = launch_on_cells(gpu, "views_ask", questions, parts[0]);
    const struct gpu_launch agree = {
        "views_agree", count, &arguments, sizeof arguments, {parts[0], gpu->values}};

    launch.arguments = &arguments;
    launch.arguments_size = sizeof arguments;
    launch.regions[VIEWS_AREA_REGION] = parts[1];
    launch.regions[VIEWS_DOUBT_REGION] = parts[2];
    launch.regions[VIEWS_CARRY_REGION] = parts[3];
    if (find_areas(gpu, launch) < 0)
        return -1;
    for (size_t load = 0; load < gpu->areas.loads; load++) {
        if (area_tables_load(&gpu->areas, load) < 0)
            return -1;
        arguments.load = gpu->areas.load;
        arguments.carry_in = load % 2;
        gpu_launch(gpu->grid.queue, &launch);
    }
    gpu_launch(gpu->grid.queue, &agree);
    return 0;
}

static int estimate(void *context, const sparse_tile *tile, struct sparse_estimate *found)
{
    struct gpu_plan *gpu = context;

    if (find_leaves(gpu, tile) < 0)
        return -1;

    size_t candidates = gpu->cells.count * LEAF_VOXELS;
    *found = (struct sparse_estimate){candidates, gpu->cells.count / (double)gpu->most_cells};
    if (found->fullness > 1)
        return 0;
    gpu->values = gpu_scratch(gpu->grid.queue, CANDIDATE_SLOT, candidates * sizeof(float));
    for (size_t first = 0; first < candidates; first += gpu->most_evaluated) {
        if (evaluate(gpu, tile, first, size_min(gpu->most_evaluated, candidates - first)) < 0)
            return -1;
    }
    return 0;
}

static int pass(void *context, const sparse_tile *tile, struct gpu_launch launch, size_t lit)
{
    const struct gpu_plan *gpu = context;

    (void)lit;
    launch.kernel = "views_place";
    launch.threads = gpu->values.size / sizeof(float);
    launch.arguments = tile;
    launch.arguments_size = sizeof *tile;
    launch.regions[VIEWS_LEAF_REGION] = gpu->cells.list;
    launch.regions[VIEWS_VALUE_REGION] = gpu->values;
    gpu_launch(gpu->grid.queue, &launch);
    return 0;
}

/* The images, the leaves, their evidence and the lit voxels each have a quarter of the room. */
static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct gpu_plan *gpu = context;
    size_t views = gpu->grid.job->count;
    const size_t sizes[] = {views * sizeof gpu->view_records[0],
                            (views + 1) * sizeof gpu->camera_records[0]};
    struct gpu_region records[COUNT_OF(sizes)];

    gpu->most_cells = size_min(room / 4 / LEAF_SIZE, MOST_CELLS);
    gpu->most_evaluated = size_max(room / 4 / (views * QUESTION_SIZE + CARRY_SIZE), LEAST_ASKED);
    area_tables_send(&gpu->areas, room / 4);
    share_slot(gpu, SIGHT_SLOT, sizes, COUNT_OF(sizes), records);
    gpu->views = records[0];
    gpu->cameras = records[1];
    gpu_write(queue, gpu->views, gpu->view_records);
    gpu_write(queue, gpu->cameras, gpu->camera_records);
    if (gpu->areas.loads == 1 && area_tables_load(&gpu->areas, 0) < 0)
        return -1;
    return sparse_grid_compute(&gpu->grid, room / 4, 0);
}

/* Returns how many of the views have any motion. */
static size_t describe_views(struct gpu_plan *gpu)
{
    const struct voxel_problem *problem = gpu->grid.problem;
    double *last = gpu->camera_records[gpu->grid.job->count];
    size_t moving = 0;

    for (size_t i = 0; i < gpu->grid.job->count; i++) {
        const struct view *view = &gpu->grid.job->views[i];

        gpu_camera_in_f64(&view->camera, gpu->camera_records[i]);
        gpu_camera_in_f32(&view->camera, &problem->grid, gpu->view_records[i]);
        area_tables_describe(&gpu->areas, i, gpu->view_records[i]);
        moving += spans_count(view->image) > 0;
    }
    memcpy(&last[VIEWS_ORIGIN], &problem->grid.origin, sizeof problem->grid.origin);
    last[VIEWS_VOXEL] = problem->grid.voxel;
    last[VIEWS_SLACK] = problem->slack;
    gpu->slack = (float)fmin(problem->slack, 1e30); /* which covers any image, and is finite */
    return moving;
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_job *job = data;
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    (void)queue;
    gpu->quorum = (views_quorum){(uint)job->count, (uint)job->least, job->at_least_half};
    gpu->grid.job = job;
    gpu->grid.done = 0;
    if (area_tables_begin(&gpu->areas, job->views, job->count) < 0)
        return -1;
    return describe_views(gpu) >= job->least ? gpu_in_tiles(gpu->grid.queue, attempt, gpu) : 0;
}

static void release(struct op_plan *plan)
{
    sparse_grid_release(plan);
    area_tables_free(&((struct gpu_plan *)plan)->areas);
}

static int init(struct op_plan *plan)
{
    static const struct sparse_method method = {estimate, pass};
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    if (sparse_grid_init(plan, &method) < 0)
        return -1;
    gpu->areas = (struct area_tables){plan->device, gpu->grid.queue, SPARSE_GRID_SLOTS};
    return 0;
}

const struct implementation views_gpu = {
    .unsupported = sparse_grid_unsupported,
    .features = sparse_grid_features,
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .run = run,
};
