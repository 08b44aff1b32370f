#include "op/voxel/grid_choice.h"

#include <inttypes.h>
#include <stdio.h>

/* What cameras share often has no far end, so one is set. It lies where a voxel has shrunk to a
 * quarter of a pixel, but within these multiples of the rig's span: at the second, all lines of
 * sight are within about a degree of one another, and depth is lost. */
#define VOXELS_A_PIXEL 4.0
#define NEAREST_END 3.0
#define FARTHEST_END 50.0

/* If no size is given, a voxel covers up to this many pixels where objects are likely to be. */
#define PIXELS_A_VOXEL 5.0
#define SAME_WAY_ANGLE 0.4

/* A side that is a whole number of voxels but for rounding gets no further one. */
#define ROUNDING 1e-6

enum {
    DEFAULT_SIDE = 256, /* the fewest voxels along the longest side, if no size is given */
    LONGEST_SIDE = INT32_MAX
};

int grid_request_check(const struct grid_request *request)
{
    if (request->has_box && (request->side > 0 || request->has_center))
        return fail_usage("found --box with --grid or --center, expected one or the other");
    if (request->has_center && request->side == 0)
        return fail_usage("--center needs --grid");
    if (request->side > 0 && request->voxel == 0)
        return fail_usage("--grid needs --voxel");
    return 0;
}

/* The greatest of 1, 2 and 5 times a power of ten that is not above `value`. */
static double round_number(double value)
{
    double power = pow(10, floor(log10(value)));

    return power * (value >= 5 * power ? 5 : value >= 2 * power ? 2 : 1);
}

static double longest_focal_length(const struct rig *rig)
{
    double focal = 0;

    for (size_t i = 0; i < rig->count; i++)
        focal = fmax(focal, rig_first(rig, i)->lens.focal[0]);
    return focal;
}

/* Cameras that surround a scene are about as far from it as from one another. Those that look the
 * same way watch something far off. */
static double likely_distance(const struct rig *rig, double span)
{
    struct vector first = vector_of(rig_first(rig, 0)->pose.rotation[2]);

    for (size_t i = 1; i < rig->count; i++) {
        if (vector_angle(first, vector_of(rig_first(rig, i)->pose.rotation[2])) > SAME_WAY_ANGLE)
            return span;
    }
    return FARTHEST_END / 2 * span;
}

static int find_shared(const struct rig *rig, size_t views, double *voxel, struct box *box)
{
    double span = coverage_span(rig);
    double focal = longest_focal_length(rig);

    if (*voxel == 0 && span > 0)
        *voxel = round_number(PIXELS_A_VOXEL * likely_distance(rig, span) / focal);

    double range =
        fmin(FARTHEST_END * span, fmax(NEAREST_END * span, VOXELS_A_PIXEL * *voxel * focal));
    if (span == 0 || !coverage_shared(rig, views, range, box))
        return fail("found no region that %zu cameras share: check their poses, or give --box",
                    views);
    for (unsigned axis = 0; axis < 3; axis++)
        box->low.at[axis] = floor(box->low.at[axis] / *voxel) * *voxel;
    return 0;
}

static int cut_into_voxels(struct box box, double voxel, struct voxel_grid *grid)
{
    double counts[3];

    for (unsigned axis = 0; axis < 3; axis++)
        counts[axis] = fmax(ceil((box.high.at[axis] - box.low.at[axis]) / voxel - ROUNDING), 1);
    if (!(fmax(counts[0], fmax(counts[1], counts[2])) <= LONGEST_SIDE &&
          counts[0] * counts[1] * counts[2] < 0x1p60 && isfinite(vector_length(box.low))))
        return fail_usage("found a grid of %.10gx%.10gx%.10g voxels, expected fewer than 2^60, and "
                          "2^31 a side: use a larger --voxel",
                          counts[0], counts[1], counts[2]);
    *grid = (struct voxel_grid){
        {(uint64_t)counts[0], (uint64_t)counts[1], (uint64_t)counts[2]}, box.low, voxel};
    return 0;
}

static struct box box_of(const struct voxel_grid *grid)
{
    struct box box = {.low = grid->origin};

    for (unsigned axis = 0; axis < 3; axis++)
        box.high.at[axis] = grid_coordinate(grid, axis, (double)grid->counts[axis]);
    return box;
}

static void report_choice(const struct voxel_grid *grid, bool shared,
                          void (*note)(const char *text))
{
    struct box box = box_of(grid);
    char line[512];

    snprintf(line, sizeof line,
             "using %s--box %.10g:%.10g,%.10g:%.10g,%.10g:%.10g --voxel %.10g (%" PRIu64 "x%" PRIu64
             "x%" PRIu64 " voxels)",
             shared ? "the region that the cameras share: " : "", box.low.at[0], box.high.at[0],
             box.low.at[1], box.high.at[1], box.low.at[2], box.high.at[2], grid->voxel,
             grid->counts[0], grid->counts[1], grid->counts[2]);
    note(line);
}

static int check_visibility(const struct rig *rig, size_t views, const struct voxel_grid *grid)
{
    static const char advice[] = "check the box, the units and the poses";
    struct buffer blind = {0};
    size_t seeing = 0;
    int status = 0;

    for (size_t i = 0; status == 0 && i < rig->count; i++) {
        if (coverage_reaches(rig, i, box_of(grid)))
            seeing++;
        else
            status = buffer_print(&blind, "%s%s", blind.size ? ", " : "", rig->members[i].name);
    }

    const char *plural = rig->count - seeing > 1 ? "s" : "";
    if (status == 0 && seeing < views)
        status = fail("camera%s %s cannot see the grid, which leaves %zu where %zu must agree: %s",
                      plural, (const char *)blind.data, seeing, views, advice);
    else if (status == 0 && seeing < rig->count)
        warning("camera%s %s cannot see the grid: %s", plural, (const char *)blind.data, advice);
    buffer_free(&blind);
    return status;
}

int grid_choose(const struct grid_request *request, const struct rig *rig, size_t views,
                size_t needed, void (*note)(const char *text), struct voxel_grid *grid)
{
    bool shared = !request->has_box && request->side == 0;
    struct box box = request->box;
    double voxel = request->voxel;

    if (request->side > 0) {
        const struct vector diagonal = {{voxel, voxel, voxel}};

        box.low = vector_step(request->center, diagonal, -(double)request->side / 2);
        box.high = vector_step(box.low, diagonal, (double)request->side);
    } else if (shared && find_shared(rig, views, &voxel, &box) < 0) {
        return -1;
    } else if (voxel == 0) {
        struct vector size = vector_minus(box.high, box.low);

        voxel = round_number(fmax(size.at[0], fmax(size.at[1], size.at[2])) / DEFAULT_SIDE);
    }
    if (cut_into_voxels(box, voxel, grid) < 0)
        return -1;
    if (request->side > 0)
        grid->counts[0] = grid->counts[1] = grid->counts[2] = request->side;
    if (shared || request->voxel == 0)
        report_choice(grid, shared, note);
    return check_visibility(rig, needed, grid);
}
