#include "op/voxel/grid_choice.h"

/* What cameras share often has no far end, so one is set at the first multiple of the distance at
 * which objects are likely, and at most at the second of the rig's span. There all lines of sight
 * are within about a degree of one another, and depth is lost. */
#define FAR_END 20.0
#define FARTHEST_END 50.0

/* The near part ends at this multiple of the likely distance. */
#define NEAR_END 2.0

/* If no size is given, a voxel covers up to this many pixels where objects are likely to be. */
#define PIXELS_A_VOXEL 5.0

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
        focal = fmax(focal, fabs(rig_first(rig, i)->lens.focal[0]));
    return focal;
}

/* The distance at which two cameras, a span apart, meet with the widest angle between any axes. */
static double likely_distance(const struct rig *rig, double span)
{
    struct vector first = camera_axis(rig_first(rig, 0), 2);
    double widest = 0;

    for (size_t i = 1; i < rig->count; i++)
        widest = fmax(widest, vector_angle(first, camera_axis(rig_first(rig, i), 2)));
    return span * fmin(1 / (2 * sin(widest / 2)), FARTHEST_END / 2);
}

static struct box whole_voxels(struct box box, double voxel)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box.low.at[axis] = floor(box.low.at[axis] / voxel + ROUNDING) * voxel;
        box.high.at[axis] = ceil(box.high.at[axis] / voxel - ROUNDING) * voxel;
    }
    return box;
}

static int find_shared(const struct rig *rig, size_t views, double *voxel,
                       struct grid_choice *choice)
{
    double span = coverage_span(rig);
    double distance = fmax(likely_distance(rig, span), span); /* objects may cross the whole rig */

    if (span == 0 ||
        !coverage_shared(rig, views, fmin(FAR_END * distance, FARTHEST_END * span), &choice->box))
        return fail("found no region that %zu cameras share: check their poses, or give --box",
                    views);
    if (*voxel == 0)
        *voxel = round_number(PIXELS_A_VOXEL * distance / longest_focal_length(rig));
    choice->box = whole_voxels(choice->box, *voxel);
    if ((rig->count + 1) / 2 > views)
        coverage_shared(rig, (rig->count + 1) / 2, NEAR_END * likely_distance(rig, span),
                        &choice->core);
    choice->middle = coverage_middle(rig);
    choice->range = NEAR_END * likely_distance(rig, span);
    return 0;
}

static double count_along(struct box box, unsigned axis, double voxel)
{
    return fmax(ceil((box.high.at[axis] - box.low.at[axis]) / voxel - ROUNDING), 1);
}

static bool is_empty(struct box box)
{
    return !(box.low.at[0] < box.high.at[0] && box.low.at[1] < box.high.at[1] &&
             box.low.at[2] < box.high.at[2]);
}

static struct box near_box(const struct grid_choice *choice, struct box objects)
{
    const double *middle = choice->middle.at;
    struct box box;
    double reach = 0;

    for (unsigned axis = 0; axis < 3; axis++)
        reach = fmax(
            reach, fmax(middle[axis] - objects.low.at[axis], objects.high.at[axis] - middle[axis]));

    /* By doublings, so that most frames have the same region. */
    double range = choice->range * exp2(ceil(log2(fmax(reach / choice->range, 1))));
    for (unsigned axis = 0; axis < 3; axis++) {
        box.low.at[axis] = fmax(choice->box.low.at[axis], middle[axis] - range);
        box.high.at[axis] = fmin(choice->box.high.at[axis], middle[axis] + range);
    }
    return is_empty(box) ? choice->box : box;
}

struct grid_choice grid_near_part(const struct grid_choice *choice, struct box objects, bool is_all)
{
    bool in_core = is_all && !is_empty(choice->core) && box_contains(choice->core, objects);
    struct grid_choice part = *choice;

    part.box = whole_voxels(in_core ? choice->core : near_box(choice, objects), part.grid.voxel);
    part.grid.origin = part.box.low;
    for (unsigned axis = 0; axis < 3; axis++)
        part.grid.counts[axis] = (uint64_t)count_along(part.box, axis, part.grid.voxel);
    return part;
}

struct voxel_grid grid_with_voxel(const struct grid_choice *choice, double voxel)
{
    struct voxel_grid grid = choice->grid;

    for (unsigned axis = 0; voxel > choice->grid.voxel && axis < 3; axis++)
        grid.counts[axis] = (uint64_t)count_along(choice->box, axis, voxel);
    grid.voxel = voxel;
    return grid;
}

static int cut_into_voxels(struct box box, double voxel, struct voxel_grid *grid)
{
    double counts[3];

    for (unsigned axis = 0; axis < 3; axis++)
        counts[axis] = count_along(box, axis, voxel);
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

int grid_print_options(struct buffer *text, const struct grid_choice *choice, double voxel)
{
    const double *low = choice->box.low.at;
    const double *high = choice->box.high.at;

    return buffer_print(text, "--box %.10g:%.10g,%.10g:%.10g,%.10g:%.10g --voxel %.10g", low[0],
                        high[0], low[1], high[1], low[2], high[2], voxel);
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
                size_t needed, struct grid_choice *choice)
{
    struct voxel_grid *grid = &choice->grid;
    bool shared = !request->has_box && request->side == 0;
    struct box *box = &choice->box;
    double voxel = request->voxel;

    *choice = (struct grid_choice){request->box, .core = BOX_EMPTY};
    if (request->side > 0) {
        const struct vector diagonal = {{voxel, voxel, voxel}};

        box->low = vector_step(request->center, diagonal, -(double)request->side / 2);
        box->high = vector_step(box->low, diagonal, (double)request->side);
    } else if (shared && find_shared(rig, views, &voxel, choice) < 0) {
        return -1;
    } else if (voxel == 0) {
        struct vector size = vector_minus(box->high, box->low);

        voxel = round_number(fmax(size.at[0], fmax(size.at[1], size.at[2])) / DEFAULT_SIDE);
    }
    if (cut_into_voxels(*box, voxel, grid) < 0)
        return -1;
    if (request->side > 0)
        grid->counts[0] = grid->counts[1] = grid->counts[2] = request->side;
    return check_visibility(rig, needed, grid);
}
