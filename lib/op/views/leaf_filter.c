#include "op/views/leaf_filter.h"

#include <string.h>

#include "kernels/common/lens_affine.h"
#include "kernels/common/vector.h"

enum {
    LEAVES = BRICK_LEAVES * BRICK_LEAVES * BRICK_LEAVES,
    MOST_PATCHES = 24 /* with more, few leaves would be ruled out */
};
_Static_assert(LEAVES == 64, "each has a bit");
_Static_assert(RIG_MAX_CAMERAS <= INT16_MAX, "votes are counted in 16 bits");

/* Leaves are placed in eighths of a pixel, modulo 2^16, so that a vector holds many. Wrapping round
 * can only add votes. */
#define UNITS_A_PIXEL 8.0
#define WIDEST_REACH 2048.0 /* pixels: twice that fits */
#define MARGIN 6.0 /* units: for truncating the three terms of a centre and a patch's edges */

static uint16_t to_units(double pixels)
{
    return (uint16_t)(int32_t)(pixels * UNITS_A_PIXEL);
}

/* The leaves' centres along one axis of the image, from the brick's. */
static inline void place_leaves(const double slope[3], uint16_t centers[restrict LEAVES])
{
    uint16_t terms[3][BRICK_LEAVES];
    uint16_t plane[BRICK_LEAVES * BRICK_LEAVES];

    for (size_t axis = 0; axis < 3; axis++) {
        terms[axis][2] = to_units(0.25 * slope[axis]);
        terms[axis][3] = to_units(0.75 * slope[axis]);
        terms[axis][1] = (uint16_t)-terms[axis][2];
        terms[axis][0] = (uint16_t)-terms[axis][3];
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < COUNT_OF(plane); i++)
        plane[i] = (uint16_t)(terms[1][i / BRICK_LEAVES] + terms[2][i % BRICK_LEAVES]);
    KERNEL_UNROLLED
    for (size_t x = 0; x < BRICK_LEAVES; x++) {
        for (size_t i = 0; i < COUNT_OF(plane); i++)
            *centers++ = (uint16_t)(terms[0][x] + plane[i]);
    }
}

/* Adds 1 for each leaf whose pixels, within `reach` of its centre, touch a patch. */
static void vote(const struct lens_affine *affine, const double reach[2],
                 const struct area *const *patches, size_t count, int16_t votes[restrict LEAVES])
{
    uint16_t centers[2][LEAVES];
    int16_t before[LEAVES];

    place_leaves(affine->slope[0], centers[0]);
    place_leaves(affine->slope[1], centers[1]);
    memcpy(before, votes, sizeof before);
    for (size_t i = 0; i < count; i++) {
        uint16_t low[2];
        uint16_t width[2];

        for (unsigned axis = 0; axis < 2; axis++) {
            double first = (double)(int64_t)patches[i]->low[axis];
            double end = (double)(int64_t)patches[i]->high[axis];

            low[axis] = to_units(first - 0.5 - reach[axis] - affine->center[axis]);
            width[axis] = to_units(end - first + 2 * reach[axis]);
        }
        for (size_t leaf = 0; leaf < LEAVES; leaf++) {
            bool touches = ((uint16_t)(centers[0][leaf] - low[0]) <= width[0]) &
                           ((uint16_t)(centers[1][leaf] - low[1]) <= width[1]);
            int16_t with = (int16_t)(before[leaf] + touches);

            votes[leaf] = (int16_t)(with > votes[leaf] ? with : votes[leaf]);
        }
    }
}

/* Adds a camera's votes. Returns false, and adds none, if it can rule out no leaf. */
static bool ask_camera(const struct host_views *host, size_t view, const double center[3],
                       int16_t votes[LEAVES])
{
    const struct camera *camera = &host->job->views[view].camera;
    const struct area *patches[MOST_PATCHES];
    struct lens_affine affine;
    struct rectangle pixels;
    struct area area;
    double leaf_reach[2];

    if (!lens_affine_of(&camera->lens, &camera->pose, center,
                        host->problem.grid.voxel * BRICK_SIDE / 2, &affine))
        return false;
    for (unsigned axis = 0; axis < 2; axis++) {
        const double *slope = affine.slope[axis];
        double linear = fabs(slope[0]) + fabs(slope[1]) + fabs(slope[2]);
        double reach = linear + affine.error[axis];

        if (!(reach + host->problem.slack < WIDEST_REACH))
            return false;
        pixels.low[axis] = affine.center[axis] - reach;
        pixels.high[axis] = affine.center[axis] + reach;
        leaf_reach[axis] = linear / BRICK_LEAVES + affine.error[axis] + host->problem.slack +
                           MARGIN / UNITS_A_PIXEL;
    }
    if (!host_views_area(host, camera, &pixels, &area))
        return true;

    size_t count = area_sums_patches(&host->sums[view], &area, patches, MOST_PATCHES);
    if (count > 0 && count <= MOST_PATCHES)
        vote(&affine, leaf_reach, patches, count, votes);
    return count <= MOST_PATCHES;
}

static size_t most_votes(const int16_t votes[LEAVES])
{
    int16_t most = 0;

    for (size_t leaf = 0; leaf < LEAVES; leaf++)
        most = (int16_t)(votes[leaf] > most ? votes[leaf] : most);
    return (size_t)most;
}

uint64_t leaf_filter(const struct host_views *host, const uint32_t first[3], size_t least)
{
    int16_t votes[LEAVES] = {0};
    size_t needed = least;
    uint64_t leaves = 0;
    double center[3];

    for (unsigned axis = 0; axis < 3; axis++)
        center[axis] = grid_coordinate(&host->problem.grid, axis, first[axis] + BRICK_SIDE / 2.0);
    for (size_t turn = 0; turn < host->job->count; turn++) {
        size_t later = host->job->count - 1 - turn;

        needed -= !ask_camera(host, host->order[turn], center, votes);
        if (needed == 0)
            return UINT64_MAX;
        if (needed > later && most_votes(votes) < needed - later)
            return 0;
    }
    for (size_t leaf = 0; leaf < LEAVES; leaf++)
        leaves |= (uint64_t)((size_t)votes[leaf] >= needed) << leaf;
    return leaves;
}
