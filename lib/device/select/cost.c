#include "device/select/cost.h"

#include <math.h>

#include "op/blur/operation.h"
#include "op/color/operation.h"
#include "op/matmul/operation.h"
#include "op/motion/operation.h"
#include "op/rays/operation.h"
#include "op/scale/operation.h"

/* About what one job carries to a GPU and back. */
#define DISPATCH_BYTES 8e6

/* An element of a sparse picture or grid. */
#define PLACED_VALUE_SIZE 8.0

enum {
    TILE_SIDE = 16,  /* fewer rows or columns than this take a kernel as long as this many */
    SMALL_SIDE = 256 /* up to this, packing and writing count beside the arithmetic */
};

static double bytes_of(enum dtype dtype)
{
    return (double)dtype_size(dtype);
}

static enum gauge product_gauge(const struct matmul_problem *product)
{
    bool halves = product->a_dtype == product->b_dtype &&
                  (product->a_dtype == DTYPE_F16 || product->a_dtype == DTYPE_BF16);

    if (product->kind == GEMM_I16 || product->kind == GEMM_I64)
        return product->kind == GEMM_I16 ? GAUGE_I8 : GAUGE_I64;
    if (product->columns < TILE_SIDE)
        return GAUGE_NARROW;
    if (product->rows < TILE_SIDE)
        return GAUGE_SHORT;
    if (size_min(product->columns, product->depth) <= SMALL_SIDE)
        return GAUGE_SMALL;
    if (product->kind == GEMM_F64)
        return GAUGE_F64;
    return halves || product->reduced ? GAUGE_HALF : GAUGE_F32;
}

static struct cost of_product(const void *problem)
{
    const struct matmul_problem *product = problem;
    double rows = (double)product->rows;
    double depth = (double)product->depth;
    double columns = (double)product->columns;
    double matrices = (double)product->matrices;
    struct cost cost = {
        .arithmetic = matmul_flops(product),
        .gauge = product_gauge(product),
        .effort = 2 * fmax(rows, TILE_SIDE) * depth * fmax(columns, TILE_SIDE),
        .bytes_in = rows * depth * bytes_of(product->a_dtype),
        .bytes_out = rows * columns * bytes_of(gemm_result_dtype(product->kind)),
        .resident = matrices * depth * columns * bytes_of(gemm_operand_dtype(product->kind)),
        .dispatches = matrices,
    };

    if (product->kind == GEMM_F64 && cost.gauge != GAUGE_F64)
        cost.effort *= 2;
    return cost;
}

static double taps_along(enum filter filter, const struct resample_axis *axis)
{
    struct span middle = {axis->outputs / 2, 1};

    return (double)resample_reach(filter, axis, middle).count;
}

static struct cost of_scaling(const void *problem)
{
    const struct resample_problem *scaling = problem;
    const struct resample_axis *x = &scaling->x;
    const struct resample_axis *y = &scaling->y;
    double pixel_size = (double)resample_pixel_size(scaling);
    double pixels = (double)x->outputs * (double)y->outputs;
    double terms = (double)x->outputs * (double)y->inputs * taps_along(scaling->filter, x) +
                   pixels * taps_along(scaling->filter, y);
    double arithmetic =
        2 * scaling->channels * (scaling->filter == FILTER_NEAREST ? pixels : terms);

    return (struct cost){
        .arithmetic = arithmetic,
        .gauge = GAUGE_SCALE,
        .effort = arithmetic * (scaling->dtype == DTYPE_U8 ? 1 : 2),
        .bytes_in = (double)x->inputs * (double)y->inputs * pixel_size,
        .bytes_out = pixels * pixel_size,
    };
}

static double pixel_bytes(const struct pixel_layout *layout)
{
    double chroma = layout->planes > 1 ? 2.0 / (1U << (layout->shift_x + layout->shift_y)) : 0;

    return (layout->channels + chroma) * bytes_of(layout->dtype);
}

static struct cost of_coloring(const void *problem)
{
    const struct recolor_problem *coloring = problem;
    double pixels = (double)coloring->width * (double)coloring->height;
    double arithmetic = pixels * 2 * RECOLOR_TERMS * 3;
    bool bytewise = coloring->in.dtype == DTYPE_U8 && coloring->out.dtype == DTYPE_U8;

    return (struct cost){
        .arithmetic = arithmetic,
        .gauge = GAUGE_COLOR,
        .effort = arithmetic * (bytewise ? 1 : 2),
        .bytes_in = pixels * pixel_bytes(&coloring->in),
        .bytes_out = pixels * pixel_bytes(&coloring->out),
    };
}

/* Each job takes its planes, and a margin on either side that other jobs take too. */
static double bytes_with_margins(const struct gaussian_problem *blurring, double bytes)
{
    double planes = (double)blurring->lengths[0];
    double job_planes = ceil(DISPATCH_BYTES / bytes * planes);

    return bytes * fmin(job_planes + 6 * blurring->sigmas[0], planes) / fmin(job_planes, planes);
}

static struct cost of_blurring(const void *problem)
{
    /* Nothing says how much of a sparse grid is lit. Motion lights about this share. */
    const double sparse_share = 1e-3;
    /* For a GPU, the processor sorts what is lit along each axis in turn. */
    const double sorting_seconds = 3 * 100e-9;
    const struct gaussian_problem *blurring = problem;
    double elements = (double)blurring->channels * (blurring->sparse ? sparse_share : 1);
    double taps = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        double length = (double)blurring->lengths[axis];

        elements *= length;
        taps += fmin(6 * blurring->sigmas[axis] + 1, length);
    }

    double bytes = elements * bytes_of(blurring->dtype);
    return (struct cost){
        .arithmetic = 2 * taps * elements,
        .gauge = GAUGE_BLUR,
        .effort = 2 * taps * elements * (blurring->dtype == DTYPE_F64 ? 2 : 1),
        .bytes_in = blurring->sparse ? 3 * bytes : bytes_with_margins(blurring, bytes),
        .bytes_out = blurring->sparse ? 3 * bytes : bytes,
        .host_seconds = blurring->sparse ? elements * sorting_seconds : 0,
    };
}

/* Earlier frames stay on the device, and next to nothing comes back. */
static struct cost of_motion(const void *problem)
{
    static const double operations[] = {
        [MOTION_DIFF] = 3, [MOTION_THREE] = 5, [MOTION_BACKGROUND] = 15};
    const struct motion_problem *motion = problem;
    double arithmetic = (double)motion->pixels * operations[motion->mode];

    return (struct cost){
        .arithmetic = arithmetic,
        .gauge = GAUGE_MOTION,
        .effort = arithmetic * bytes_of(motion->dtype),
        .bytes_in = (double)motion->pixels * bytes_of(motion->dtype),
    };
}

/* A lit pixel goes up with its place, and lights about one voxel. */
static struct cost of_views(const void *problem)
{
    /* What real footage took, for the sums of a picture and the descent of an octree. */
    const double per_pixel = 500;
    const struct views_problem *views = problem;
    double pixels = (double)views->lit_pixels;

    return (struct cost){
        .arithmetic = pixels * per_pixel,
        .gauge = GAUGE_VIEWS,
        .effort = pixels * per_pixel,
        .bytes_in = pixels * PLACED_VALUE_SIZE,
        .bytes_out = pixels * PLACED_VALUE_SIZE,
        .dispatches = (double)views->cameras,
    };
}

static struct cost of_rays(const void *problem)
{
    const double per_step = 25;
    const struct rays_problem *rays = problem;
    const uint64_t *counts = rays->grid.counts;
    double voxels = (double)counts[0] * (double)counts[1] * (double)counts[2];
    double steps = (double)rays->lit_pixels * cbrt(voxels);

    return (struct cost){
        .arithmetic = steps * per_step,
        .gauge = GAUGE_RAYS,
        .effort = steps * per_step,
        .bytes_in = (double)rays->lit_pixels * PLACED_VALUE_SIZE,
        .bytes_out = fmin(steps * PLACED_VALUE_SIZE, voxels * sizeof(float)),
        .dispatches = (double)rays->cameras,
    };
}

struct cost work_cost(const struct work *work)
{
    static struct cost (*const models[])(const void *problem) = {
        [OPERATION_MATMUL] = of_product, [OPERATION_SCALE] = of_scaling,
        [OPERATION_COLOR] = of_coloring, [OPERATION_BLUR] = of_blurring,
        [OPERATION_MOTION] = of_motion,  [OPERATION_VIEWS] = of_views,
        [OPERATION_RAYS] = of_rays,
    };
    struct cost total = {0};

    for (size_t i = 0; i < WORK_MAX_PARTS && work->parts[i]; i++) {
        struct cost part = models[work->operation](work->parts[i]);
        double jobs = ceil((part.bytes_in + part.bytes_out) / DISPATCH_BYTES);

        total.gauge = part.gauge;
        total.arithmetic += part.arithmetic;
        total.effort += part.effort;
        total.bytes_in += part.bytes_in;
        total.bytes_out += part.bytes_out;
        total.resident += part.resident;
        total.host_seconds += part.host_seconds;
        total.dispatches += fmax(fmax(part.dispatches, jobs), 1);
    }
    return total;
}
