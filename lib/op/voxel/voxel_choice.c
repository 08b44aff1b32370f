#include "op/voxel/voxel_choice.h"

#include <string.h>

#include "base/extremes.h"
#include "op/views/host.h"

/* On real footage of people, positions gain nothing from more, and this many take less time than
 * decoding the frame. */
#define MOST_VOXELS 4000.0

enum {
    TILES = 128, /* along the longer side of an image */
    SAMPLE = 32  /* the cells of each level that are divided */
};

/* A summed-area table that counts the tiles with motion. */
struct occupancy {
    unsigned shift; /* a tile's side is 2 to this power */
    size_t last[2];
    uint16_t sums[TILES + 1][TILES + 1];
};

struct estimate {
    const struct voxel_grid *grid;
    double slack;
    const struct voxel_job *job;
    const struct occupancy *images;
    double side;
    size_t count;
    struct vector cells[8 * SAMPLE]; /* their low corners */
};

static void find_occupancy(struct occupancy *occupancy, const struct view *view)
{
    const struct row_span *spans = spans_table(view->image);
    unsigned shift = 0;

    while ((size_max(view->camera.width, view->camera.height) - 1) >> shift >= TILES)
        shift++;
    *occupancy = (struct occupancy){
        shift, {(view->camera.width - 1) >> shift, (view->camera.height - 1) >> shift}};
    for (size_t i = 0; i < spans_count(view->image); i++) {
        for (size_t x = spans[i].begin >> shift; x <= (spans[i].end - 1) >> shift; x++)
            occupancy->sums[(spans[i].row >> shift) + 1][x + 1] = 1;
    }
    for (size_t y = 1; y <= occupancy->last[1] + 1; y++) {
        uint16_t along = 0;

        for (size_t x = 1; x <= occupancy->last[0] + 1; x++) {
            along = (uint16_t)(along + occupancy->sums[y][x]);
            occupancy->sums[y][x] = (uint16_t)(occupancy->sums[y - 1][x] + along);
        }
    }
}

static bool has_motion(const struct occupancy *occupancy, const struct rectangle *pixels,
                       double slack)
{
    double tile = (double)((size_t)1 << occupancy->shift);
    size_t low[2];
    size_t high[2];

    for (unsigned axis = 0; axis < 2; axis++) {
        double end = (double)occupancy->last[axis] + 1;

        low[axis] = (size_t)lesser(greater((pixels->low[axis] - slack) / tile, 0), end);
        high[axis] = (size_t)lesser(greater((pixels->high[axis] + slack) / tile + 1, 0), end);
    }
    return occupancy->sums[high[1]][high[0]] - occupancy->sums[high[1]][low[0]] >
           occupancy->sums[low[1]][high[0]] - occupancy->sums[low[1]][low[0]];
}

static bool may_be_lit(const struct estimate *estimate, struct vector low)
{
    const struct voxel_job *job = estimate->job;
    struct vector high;
    size_t moving = job->count;
    size_t seeing = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        double end = grid_coordinate(estimate->grid, axis, (double)estimate->grid->counts[axis]);

        if (low.at[axis] >= end)
            return false;
        high.at[axis] = lesser(low.at[axis] + estimate->side, end);
    }
    for (size_t i = 0; i < job->count && moving >= host_views_needed(job, seeing); i++) {
        const struct camera *camera = &job->views[i].camera;
        struct rectangle pixels;
        enum placing placing = lens_enclose(&camera->lens, &camera->pose, low.at, high.at, &pixels);

        moving -=
            placing == PLACES_NONE || !has_motion(&estimate->images[i], &pixels, estimate->slack);
        seeing += placing == PLACES_ALL && host_views_lies_within(camera, &pixels);
    }
    return moving >= host_views_needed(job, seeing);
}

/* Goes down one level, and returns the factor by which the number of cells grows. */
static double divide(struct estimate *estimate)
{
    size_t taken = size_min(estimate->count, SAMPLE);
    struct vector parents[SAMPLE];

    for (size_t i = 0; i < taken; i++)
        parents[i] = estimate->cells[(2 * i + 1) * estimate->count / (2 * taken)];
    estimate->side /= 2;
    estimate->count = 0;
    for (size_t i = 0; i < 8 * taken; i++) {
        const struct vector octant = {
            {(double)(i & 1), (double)(i >> 1 & 1), (double)(i >> 2 & 1)}};
        struct vector low = vector_step(parents[i / 8], octant, estimate->side);

        if (may_be_lit(estimate, low))
            estimate->cells[estimate->count++] = low;
    }
    return (double)estimate->count / (double)taken;
}

/* The least of a few round numbers in each decade that is not below `value`. */
static double round_up(double value)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 5, 7, 10};
    double power = pow(10, floor(log10(value)));
    size_t step = 0;

    while (step + 1 < COUNT_OF(steps) && steps[step] * power < value)
        step++;
    return steps[step] * power;
}

int voxel_choose(const struct voxel_grid *grid, double slack, const struct voxel_job *job,
                 struct buffer *scratch, double *voxel)
{
    uint64_t longest = size_max(grid->counts[0], size_max(grid->counts[1], grid->counts[2]));
    double cells = 1;

    if (buffer_prepare(scratch, job->count, sizeof(struct occupancy)) < 0)
        return -1;

    struct occupancy *images = (void *)scratch->data;
    for (size_t i = 0; i < job->count; i++)
        find_occupancy(&images[i], &job->views[i]);

    struct estimate estimate = {
        grid, slack,         job, images, grid->voxel * exp2(ceil(log2((double)longest))),
        1,    {grid->origin}};
    *voxel = grid->voxel;
    while (estimate.side > grid->voxel && estimate.count > 0) {
        double growth = divide(&estimate);

        cells *= growth;
        if (cells > MOST_VOXELS) {
            *voxel = round_up(estimate.side * exp2(log(cells / MOST_VOXELS) / log(growth)));
            break;
        }
    }
    return 0;
}
