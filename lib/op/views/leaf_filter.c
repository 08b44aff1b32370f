#include "op/views/leaf_filter.h"

#include "kernels/common/lens_affine.h"
#include "kernels/common/vector.h"
#include "kernels/voxel/subcubes.h"

enum {
    MOST_PATCHES = 24, /* with more, few parts would be ruled out */
    COUNTER_BITS = 11
};
_Static_assert((int)LEAF_FILTER_BATCH <= (int)LENS_AFFINE_BATCH, "one call maps all cubes");
_Static_assert((int)LEAF_SIDE == (int)SUBCUBES_SIDE && (int)BRICK_LEAVES == (int)SUBCUBES_SIDE,
               "a cube has a bit for each part");
_Static_assert(RIG_MAX_CAMERAS < 1 << COUNTER_BITS, "a counter holds the number of cameras");

/* Parts are placed in eighths of a pixel, modulo 2^16, so that a vector holds many. Wrapping round
 * can only keep more parts. */
#define UNITS_A_PIXEL 8
#define WIDEST_REACH 2048.0 /* pixels: twice that fits */
#define MARGIN \
    12.0 /* units: for truncating the nine half steps to a centre, and a window's edges */

/* For each part of a cube, how many more cameras may see nothing in it. `spare[i]` holds bit i of
 * those 64 numbers. */
struct candidate {
    struct cube *cube;
    uint64_t spare[COUNTER_BITS];
};

/* What a camera needs to test the parts of one cube. */
struct projection {
    struct area area;
    enum {
        IN_IMAGE,
        OUTSIDE_IMAGE,
        UNBOUNDED
    } place;
    struct subcube_window growth; /* added to a patch, it gives the centres that touch it */
    struct subcube_steps steps;
};

static void project(const struct host_views *host, const struct camera *camera,
                    const struct lens_affines *maps, size_t index, struct projection *projection)
{
    struct rectangle pixels;

    projection->place = UNBOUNDED;
    for (unsigned axis = 0; axis < 2; axis++) {
        double error = maps->error[axis][index];
        double linear = 0;

        if (isnan(error))
            return;
        for (unsigned i = 0; i < 3; i++)
            linear += fabs(maps->slope[axis][i][index]);
        if (!(linear + error + host->problem.slack < WIDEST_REACH))
            return;
        pixels.low[axis] = maps->center[axis][index] - linear - error;
        pixels.high[axis] = maps->center[axis][index] + linear + error;
    }
    projection->place = OUTSIDE_IMAGE;
    if (!host_views_area(host, camera, &pixels, &projection->area))
        return;
    projection->place = IN_IMAGE;
    for (unsigned axis = 0; axis < 2; axis++) {
        double reach = maps->error[axis][index] + host->problem.slack + MARGIN / UNITS_A_PIXEL;

        for (unsigned i = 0; i < 3; i++) {
            double half_step = maps->slope[axis][i][index] / SUBCUBES_SIDE;

            projection->steps.half[axis][i] = (int16_t)(half_step * UNITS_A_PIXEL);
            reach += fabs(half_step);
        }
        projection->growth.low[axis] =
            (uint16_t)(int64_t)((-0.5 - reach - maps->center[axis][index]) * UNITS_A_PIXEL);
        projection->growth.width[axis] = (uint16_t)(2 * reach * UNITS_A_PIXEL);
    }
}

/* The parts in which a camera may see motion. */
static uint64_t moving_parts(enum isa isa, const struct area_sums *sums,
                             const struct projection *projection)
{
    const struct area *patches[MOST_PATCHES];
    struct subcube_window windows[MOST_PATCHES];

    if (projection->place != IN_IMAGE)
        return projection->place == UNBOUNDED ? UINT64_MAX : 0;

    size_t count = area_sums_patches(sums, &projection->area, patches, MOST_PATCHES);
    if (count == 0 || count > MOST_PATCHES)
        return count == 0 ? 0 : UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        for (unsigned axis = 0; axis < 2; axis++) {
            size_t low = patches[i]->low[axis] * UNITS_A_PIXEL;
            size_t high = patches[i]->high[axis] * UNITS_A_PIXEL;

            windows[i].low[axis] = (uint16_t)(projection->growth.low[axis] + low);
            windows[i].width[axis] = (uint16_t)(projection->growth.width[axis] + high - low);
        }
    }
    return subcubes_within(isa, &projection->steps, windows, count);
}

/* Takes 1 from the counters of some parts, and drops the parts whose counters were 0. */
static void count_down(struct candidate *candidate, uint64_t parts)
{
    KERNEL_UNROLLED
    for (unsigned bit = 0; bit < COUNTER_BITS; bit++) {
        candidate->spare[bit] ^= parts;
        parts &= candidate->spare[bit];
    }
    candidate->cube->parts &= ~parts;
}

/* Returns how many candidates still have parts, and moves those to the front. */
static size_t ask_camera(const struct host_views *host, size_t view, uint32_t side,
                         struct candidate **candidates, size_t count)
{
    const struct camera *camera = &host->job->views[view].camera;
    const struct voxel_grid *grid = &host->problem.grid;
    enum isa isa = host->plan.device->host.isa;
    struct projection projections[LEAF_FILTER_BATCH];
    struct lens_affines maps;
    size_t kept = 0;

    maps.half_side = grid->voxel * side / 2;
    for (size_t i = 0; i < count; i++) {
        for (unsigned axis = 0; axis < 3; axis++)
            maps.cube_center[axis][i] =
                grid_coordinate(grid, axis, candidates[i]->cube->first[axis] + side / 2.0);
    }
    lens_linearize(isa, &camera->lens, &camera->pose, &maps, count);
    for (size_t i = 0; i < count; i++)
        project(host, camera, &maps, i, &projections[i]);
    for (size_t i = 0; i < count; i++) {
        count_down(candidates[i], ~moving_parts(isa, &host->sums[view], &projections[i]));
        candidates[kept] = candidates[i];
        kept += candidates[i]->cube->parts != 0;
    }
    return kept;
}

/* Sets the parts of cubes that are `side` voxels wide. */
static void filter_parts(const struct host_views *host, uint32_t side, struct cube *cubes,
                         size_t count)
{
    struct candidate candidates[LEAF_FILTER_BATCH];
    struct candidate *left[LEAF_FILTER_BATCH];
    size_t cameras = host->job->count;

    for (size_t i = 0; i < count; i++) {
        cubes[i].parts = cubes[i].least <= cameras ? UINT64_MAX : 0;
        left[i] = &candidates[i];
        candidates[i].cube = &cubes[i];
        for (unsigned bit = 0; bit < COUNTER_BITS; bit++)
            candidates[i].spare[bit] = (cameras - cubes[i].least) >> bit & 1 ? UINT64_MAX : 0;
    }
    for (size_t turn = 0; turn < cameras && count > 0; turn++)
        count = ask_camera(host, host->order[turn], side, left, count);
}

/* Leaves of several bricks, which are filtered together. */
struct leaf_batch {
    size_t count;
    struct cube leaves[LEAF_FILTER_BATCH];
    struct cube *bricks[LEAF_FILTER_BATCH];
    unsigned places[LEAF_FILTER_BATCH]; /* in their bricks */
};

static void drop_unlit_leaves(const struct host_views *host, struct leaf_batch *batch)
{
    filter_parts(host, LEAF_SIDE, batch->leaves, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        batch->bricks[i]->parts &= ~((uint64_t)(batch->leaves[i].parts == 0) << batch->places[i]);
    batch->count = 0;
}

static void add_leaves(const struct host_views *host, struct leaf_batch *batch, struct cube *brick)
{
    for (uint64_t left = brick->parts; left != 0; left &= left - 1) {
        unsigned place = (unsigned)__builtin_ctzll(left);
        struct cube *leaf = &batch->leaves[batch->count];

        *leaf = *brick;
        for (unsigned axis = 3, rest = place; axis-- > 0; rest /= BRICK_LEAVES)
            leaf->first[axis] += rest % BRICK_LEAVES * LEAF_SIDE;
        batch->bricks[batch->count] = brick;
        batch->places[batch->count++] = place;
        if (batch->count == LEAF_FILTER_BATCH)
            drop_unlit_leaves(host, batch);
    }
}

void leaf_filter(const struct host_views *host, struct cube *bricks, size_t count)
{
    struct leaf_batch batch;

    filter_parts(host, BRICK_SIDE, bricks, count);
    batch.count = 0;
    for (size_t i = 0; i < count; i++)
        add_leaves(host, &batch, &bricks[i]);
    drop_unlit_leaves(host, &batch);
}
