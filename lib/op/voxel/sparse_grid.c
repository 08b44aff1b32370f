#include "op/voxel/sparse_grid.h"

#include "base/size.h"
#include "device/gpu/marks.h"

/* Even an empty grid costs a bit for each segment. */
#define MOST_VOXELS ((uint64_t)1 << 42)

/* In a tile. This bounds the host's memory, and makes the round trips negligible. */
#define MOST_LIT (16 * MIB)

enum {
    SEGMENT_SLOT,
    VOXEL_SLOT,
    LEAF_SLOT,
    VALUE_SLOT,
    LIST_SLOT,
};
_Static_assert(LIST_SLOT + 1 == SPARSE_GRID_SLOTS, "the header counts the slots");

enum {
    LEAST_SEGMENT_BITS = 5, /* no leaf lies in two */
    MOST_SEGMENT_BITS = 12,
    SPARSE_ENOUGH = 64, /* voxels per visit, from which a pass that marks segments saves time */
};

struct mark_set {
    struct gpu_region marks;
    size_t items;
    uint32_t marked;
};

struct tiling {
    struct sparse_grid *grid;
    uint64_t most_segments;
    uint64_t most_items;
    uint64_t most_lit;

    /* The current tile. */
    sparse_tile tile;
    uint64_t volume;
    double fullness; /* of the fullest kind of memory */
    struct mark_set segments;
    struct mark_set voxels;
    struct mark_set leaves;
};

const char *sparse_grid_unsupported(const void *problem)
{
    const uint64_t *counts = ((const struct voxel_problem *)problem)->grid.counts;
    uint64_t volume;

    if (!size_mul(counts[1], counts[2], &volume) || !size_mul(counts[0], volume, &volume) ||
        volume > MOST_VOXELS)
        return "a GPU takes a grid of at most 2^42 voxels";
    return NULL;
}

unsigned sparse_grid_features(const void *problem)
{
    (void)problem;
    return FEATURE_I64;
}

/* The largest box of at most `length` voxels that begins at the first voxel not yet done. */
static void cut_tile(struct tiling *tiling, uint64_t length)
{
    const uint64_t *counts = tiling->grid->problem->grid.counts;
    uint64_t rest = tiling->grid->done;
    bool is_whole = true; /* along all later axes */

    tiling->tile = (sparse_tile){0};
    tiling->volume = 1;
    for (unsigned axis = 3; axis-- > 0; rest /= counts[axis]) {
        uint64_t low = rest % counts[axis];
        uint64_t side = is_whole ? size_min(length / tiling->volume, counts[axis] - low) : 1;

        tiling->tile.low[axis] = (uint)low;
        tiling->tile.sides[axis] = (uint)side;
        tiling->volume *= side;
        is_whole &= side == counts[axis];
    }
}

static bool fits(struct tiling *tiling, uint64_t count, uint64_t most)
{
    tiling->fullness = fmax(tiling->fullness, (double)count / (double)most);
    return count <= most;
}

/* Long segments are few to mark, and short ones leave few voxels to mark. */
static uint segment_bits_for(const struct tiling *tiling, uint64_t visits)
{
    uint64_t volume = tiling->volume;
    uint bits = LEAST_SEGMENT_BITS;

    if (volume <= tiling->most_items && volume / SPARSE_ENOUGH <= visits)
        return 0;
    while (bits < MOST_SEGMENT_BITS &&
           (volume >> bits > tiling->most_segments || volume >> 2 * bits > visits))
        bits++;
    return bits;
}

static struct mark_set mark_set_new(struct gpu_queue *queue, unsigned slot, size_t items)
{
    struct gpu_region marks = gpu_scratch(queue, slot, gpu_marks_size(items));

    gpu_zero(queue, marks);
    return (struct mark_set){marks, items};
}

static void rank(struct gpu_queue *queue, struct mark_set *set)
{
    gpu_marks_rank(queue, set->marks, set->items, &set->marked);
}

static int pass_over(struct tiling *tiling, uint pass, struct gpu_region values)
{
    const struct gpu_launch launch = {.regions = {
                                          [SPARSE_SEGMENT_REGION] = tiling->segments.marks,
                                          [SPARSE_VOXEL_REGION] = tiling->voxels.marks,
                                          [SPARSE_LEAF_REGION] = tiling->leaves.marks,
                                          [SPARSE_VALUE_REGION] = values,
                                      }};

    tiling->tile.pass = pass;
    return tiling->grid->method->pass(tiling->grid, &tiling->tile, launch, tiling->voxels.marked);
}

/* Leaves no voxel marked if the tile is empty, or too full. */
static int mark(struct tiling *tiling, uint64_t visits)
{
    struct gpu_queue *queue = tiling->grid->queue;
    uint bits = tiling->tile.segment_bits = segment_bits_for(tiling, visits);
    uint64_t items = tiling->volume;

    if (bits > 0) {
        tiling->segments = mark_set_new(queue, SEGMENT_SLOT, size_div_up(items, 1U << bits));
        if (pass_over(tiling, SPARSE_SEGMENTS, (struct gpu_region){0}) < 0)
            return -1;
        rank(queue, &tiling->segments);
        if (gpu_finish(queue) < 0)
            return -1;
        items = (uint64_t)tiling->segments.marked << bits;
    }
    if (items == 0 || !fits(tiling, items, tiling->most_items) ||
        !fits(tiling, tiling->segments.marked, tiling->most_lit))
        return 0;
    tiling->voxels = mark_set_new(queue, VOXEL_SLOT, items);
    tiling->leaves = mark_set_new(queue, LEAF_SLOT, size_div_up(items, MARKS_A_LEAF));
    if (pass_over(tiling, SPARSE_VOXELS, (struct gpu_region){0}) < 0)
        return -1;
    rank(queue, &tiling->voxels);
    rank(queue, &tiling->leaves);
    return gpu_finish(queue);
}

static void list(struct gpu_queue *queue, const struct mark_set *set, struct gpu_region leaves,
                 struct gpu_region to)
{
    const sparse_list_arguments arguments = {leaves.size > 0};
    const struct gpu_launch launch = {"sparse_list",
                                      size_div_up(set->items, MARKS_A_LEAF),
                                      &arguments,
                                      sizeof arguments,
                                      {set->marks, to, leaves}};

    gpu_launch(queue, &launch);
}

static int fetch(struct tiling *tiling)
{
    struct sparse_grid *grid = tiling->grid;
    struct gpu_queue *queue = tiling->grid->queue;
    size_t segments_size =
        size_round_up(tiling->segments.marked * sizeof(struct listed), GPU_ALIGNMENT);
    size_t leaves_size = tiling->leaves.marked * sizeof(struct listed);
    struct gpu_region lists = gpu_scratch(queue, LIST_SLOT, segments_size + leaves_size);
    struct gpu_region values =
        gpu_scratch(queue, VALUE_SLOT, tiling->voxels.marked * sizeof(float));

    if (buffer_prepare(&grid->lists, lists.size, 1) < 0 ||
        buffer_prepare(&grid->values, values.size, 1) < 0 ||
        pass_over(tiling, SPARSE_VALUES, values) < 0)
        return -1;
    list(queue, &tiling->segments, (struct gpu_region){0}, gpu_part(lists, 0, segments_size));
    list(queue, &tiling->leaves, tiling->voxels.marks, gpu_part(lists, segments_size, leaves_size));
    if (gpu_parallel_read(queue, lists, grid->lists.data) < 0 ||
        gpu_parallel_read(queue, values, grid->values.data) < 0 || gpu_finish(queue) < 0)
        return -1;

    const struct listed *listed = (const void *)grid->lists.data;
    const struct listed_tile fetched = {
        .first = grid->done,
        .segment_bits = tiling->tile.segment_bits,
        .segments = listed,
        .leaves = listed + segments_size / sizeof *listed,
        .leaf_count = tiling->leaves.marked,
        .values = grid->values.data,
        .segment_count = tiling->segments.marked,
        .value_count = tiling->voxels.marked,
        .check = grid->plan.check,
    };
    return sparse_decode(&grid->decoder, &fetched, grid->job, grid->plan.device->host.pool);
}

/* Emits the tile, unless its fullness turns out to be above 1. */
static int try_tile(struct tiling *tiling)
{
    struct sparse_estimate estimate = {0};

    tiling->segments = tiling->voxels = tiling->leaves = (struct mark_set){0};
    if (tiling->grid->method->estimate(tiling->grid, &tiling->tile, &estimate) < 0)
        return -1;
    tiling->fullness = estimate.fullness;
    if (estimate.fullness > 1 || estimate.visits == 0)
        return 0;
    if (mark(tiling, estimate.visits) < 0)
        return -1;

    size_t lit = tiling->voxels.marked;
    if (lit > tiling->voxels.items || tiling->leaves.marked > lit ||
        (lit > 0 && tiling->leaves.marked == 0) || tiling->segments.marked > tiling->segments.items)
        return check_fail(tiling->grid->plan.check, "found impossible counts of voxels");
    return lit > 0 && fits(tiling, lit, tiling->most_lit) ? fetch(tiling) : 0;
}

/* The length of the next tile: one that should be about half full. */
static uint64_t next_length(const struct tiling *tiling, uint64_t length)
{
    if (tiling->fullness > 1)
        return size_max((uint64_t)((double)tiling->volume / (2 * tiling->fullness)), 1);
    return tiling->fullness < 0.4 ? 2 * length : length;
}

int sparse_grid_compute(struct sparse_grid *grid, size_t room, size_t extra_size)
{
    const uint64_t *counts = grid->problem->grid.counts;
    size_t lit_size = sizeof(float) + 2 * sizeof(struct listed) + extra_size;
    uint64_t volume = counts[0] * counts[1] * counts[2];
    uint64_t length = grid->first_length > 0 ? grid->first_length : volume;

    /* The sets take under a third of a byte an item, and so half of the room. */
    struct tiling tiling = {
        .grid = grid,
        .most_segments = room / 4,
        .most_items = size_max(room + room / 4, 1U << MOST_SEGMENT_BITS),
        .most_lit = size_clamp(room / 2 / lit_size, 1, MOST_LIT),
    };

    while (grid->done < volume) {
        length = size_min(length, size_min(tiling.most_segments << MOST_SEGMENT_BITS, volume));
        cut_tile(&tiling, length);
        if (try_tile(&tiling) < 0)
            return -1;
        length = next_length(&tiling, length);
        if (grid->done == 0)
            grid->first_length = length;
        grid->done += tiling.fullness > 1 ? 0 : tiling.volume;
    }
    return 0;
}

int sparse_grid_init(struct op_plan *plan, const struct sparse_method *method)
{
    struct sparse_grid *grid = (struct sparse_grid *)plan;

    grid->problem = plan->problem;
    grid->method = method;
    grid->queue = gpu_queue_new(plan->device);
    return grid->queue ? 0 : -1;
}

void sparse_grid_release(struct op_plan *plan)
{
    struct sparse_grid *grid = (struct sparse_grid *)plan;

    gpu_queue_free(grid->queue);
    buffer_free(&grid->lists);
    buffer_free(&grid->values);
    sparse_decoder_free(&grid->decoder);
}
