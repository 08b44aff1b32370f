#include "op/views/leaf_filter.h"

#include "kernels/common/lens_affine.h"

enum {
    LEAVES = BRICK_LEAVES * BRICK_LEAVES * BRICK_LEAVES,
    MOST_PATCHES = 24 /* with more, few leaves would be ruled out */
};
_Static_assert(LEAVES == 64, "each has a bit");

/* In pixels. Within this reach of a brick's centre, f32 is exact to well within the margin. */
#define WIDEST_REACH 2048.0
#define MARGIN 0.01

/* The pixels of the leaves' centres along one axis of the image, from that of the brick's. */
static void place_leaves(const double slope[3], float centers[LEAVES])
{
    static const float places[BRICK_LEAVES] = {-0.75F, -0.25F, 0.25F, 0.75F};
    const float slopes[] = {(float)slope[0], (float)slope[1], (float)slope[2]};

    for (size_t x = 0; x < BRICK_LEAVES; x++) {
        for (size_t y = 0; y < BRICK_LEAVES; y++) {
            float row = slopes[0] * places[x] + slopes[1] * places[y];

            for (size_t z = 0; z < BRICK_LEAVES; z++)
                *centers++ = row + slopes[2] * places[z];
        }
    }
}

/* Adds 1 for each leaf whose pixels, within `reach` of its centre, touch a patch. */
static void vote(const struct lens_affine *affine, const double reach[2],
                 const struct area *const *patches, size_t count, int32_t votes[restrict LEAVES])
{
    float centers[2][LEAVES];
    int32_t touches[LEAVES] = {0};

    place_leaves(affine->slope[0], centers[0]);
    place_leaves(affine->slope[1], centers[1]);
    for (size_t i = 0; i < count; i++) {
        float middle[2];
        float within[2];

        for (unsigned axis = 0; axis < 2; axis++) {
            double low = (double)(int64_t)patches[i]->low[axis];
            double half = ((double)(int64_t)patches[i]->high[axis] - low) / 2;

            middle[axis] = (float)(low + half - 0.5 - affine->center[axis]);
            within[axis] = (float)(half + reach[axis]);
        }
        for (size_t leaf = 0; leaf < LEAVES; leaf++)
            touches[leaf] |= (fabsf(centers[0][leaf] - middle[0]) <= within[0]) &
                             (fabsf(centers[1][leaf] - middle[1]) <= within[1]);
    }
    for (size_t leaf = 0; leaf < LEAVES; leaf++)
        votes[leaf] += touches[leaf];
}

/* Adds a camera's votes. Returns false, and adds none, if it can rule out no leaf. */
static bool ask_camera(const struct host_views *host, size_t view, const double center[3],
                       int32_t votes[LEAVES])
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
        leaf_reach[axis] =
            linear / BRICK_LEAVES + affine.error[axis] + host->problem.slack + MARGIN;
    }
    if (!host_views_area(host, camera, &pixels, &area))
        return true;

    size_t count = area_sums_patches(&host->sums[view], &area, patches, MOST_PATCHES);
    if (count > 0 && count <= MOST_PATCHES)
        vote(&affine, leaf_reach, patches, count, votes);
    return count <= MOST_PATCHES;
}

static bool any_reaches(const int32_t votes[LEAVES], int32_t least)
{
    int32_t any = 0;

    for (size_t leaf = 0; leaf < LEAVES; leaf++)
        any |= votes[leaf] >= least;
    return any;
}

uint64_t leaf_filter(const struct host_views *host, const struct brick *brick)
{
    int32_t votes[LEAVES] = {0};
    int32_t needed = (int32_t)brick->least;
    uint64_t leaves = 0;
    double center[3];

    for (unsigned axis = 0; axis < 3; axis++)
        center[axis] =
            grid_coordinate(&host->problem.grid, axis, brick->first[axis] + BRICK_SIDE / 2.0);
    for (size_t turn = 0; turn < host->job->count; turn++) {
        int32_t later = (int32_t)(host->job->count - 1 - turn);

        needed -= !ask_camera(host, host->order[turn], center, votes);
        if (needed <= 0)
            return UINT64_MAX;
        if (needed > later && !any_reaches(votes, needed - later))
            return 0;
    }
    for (size_t leaf = 0; leaf < LEAVES; leaf++)
        leaves |= (uint64_t)(votes[leaf] >= needed) << leaf;
    return leaves;
}
