#include "op/scale/scale.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "op/scale/operation.h"

static bool scan_side(const char **cursor, uint64_t *side)
{
    *side = 0;
    if (**cursor == 'x' || **cursor == '\0')
        return true;
    return text_scan_u64(cursor, side) && *side >= 1 && *side <= IMAGE_MAX_SIDE;
}

int extent_parse(const char *text, struct extent *extent)
{
    const char *cursor = text;

    if (!scan_side(&cursor, &extent->width) || *cursor++ != 'x' ||
        !scan_side(&cursor, &extent->height) || *cursor || extent->width + extent->height == 0)
        return fail_usage("found '%s', expected WxH such as 640x480 or 640x, with sides of 1 to %d",
                          text, IMAGE_MAX_SIDE);
    return 0;
}

/* side * to / from, to the nearest pixel. */
static size_t in_proportion(uint64_t side, uint64_t to, uint64_t from)
{
    return size_max((side * to + from / 2) / size_max(from, 1), 1);
}

static size_t by_factor(size_t side, double factor)
{
    return (size_t)fmin(fmax(round((double)side * factor), 1), 0x1p62);
}

static struct extent size_for(const struct scale_options *options, const struct image *in)
{
    struct extent size = options->size;

    if (options->factor > 0)
        return (struct extent){by_factor(in->width, options->factor),
                               by_factor(in->height, options->factor)};
    if (options->fill.width > 0)
        return options->fill;
    if (size.width + size.height == 0) {
        uint64_t width = options->fit.width ? size_min(options->fit.width, in->width) : in->width;
        uint64_t height =
            options->fit.height ? size_min(options->fit.height, in->height) : in->height;

        size = width * in->height <= height * in->width ? (struct extent){width, 0}
                                                        : (struct extent){0, height};
    }
    return (struct extent){
        size.width ? size.width : in_proportion(in->width, size.height, in->height),
        size.height ? size.height : in_proportion(in->height, size.width, in->width)};
}

/* Shows the middle `length` of the inputs. */
static struct resample_axis centred_axis(size_t inputs, size_t outputs, double length)
{
    return (struct resample_axis){inputs, outputs, ((double)inputs - length) / 2,
                                  length / (double)outputs};
}

/* Where the pixels of the result lie in the input. */
static void find_axes(const struct scale_options *options, const struct image_pair *pair,
                      struct resample_axis *x, struct resample_axis *y)
{
    const struct image *in = &pair->in;
    const struct image *out = &pair->out;
    double width = (double)in->width;
    double height = (double)in->height;

    if (options->fill.width > 0 && in->width * out->height > in->height * out->width)
        width = (double)(in->height * out->width) / (double)out->height;
    else if (options->fill.width > 0)
        height = (double)(in->width * out->height) / (double)out->width;
    *x = centred_axis(in->width, out->width, width);
    *y = centred_axis(in->height, out->height, height);
}

static bool changes_nothing(const struct resample_axis *axis)
{
    return axis->inputs == axis->outputs && axis->origin == 0;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* An image that is stretched has pixels of another shape. */
static int stretch_aspect(struct image_pair *pair)
{
    struct tags *tags = &pair->result.tags;
    int64_t aspect[2];
    uint64_t wide;
    uint64_t high;

    if (!tags_integers(tags, "aspect", aspect, COUNT_OF(aspect)))
        return 0;
    tags_remove(tags, "aspect");
    if (aspect[0] <= 0 || aspect[1] <= 0 ||
        !size_mul((uint64_t)aspect[0], pair->in.width * pair->out.height, &wide) ||
        !size_mul((uint64_t)aspect[1], pair->in.height * pair->out.width, &high))
        return 0;

    uint64_t divisor = common_divisor(wide, high);
    aspect[0] = (int64_t)(wide / divisor);
    aspect[1] = (int64_t)(high / divisor);
    return tags_set(tags, "aspect", TAG_INTEGERS, aspect, sizeof aspect);
}

static int describe(void *context, struct image_pair *pair)
{
    const struct scale_options *options = context;
    const struct image *in = &pair->in;
    struct image *out = &pair->out;
    struct extent size = size_for(options, in);
    struct resample_axis x;
    struct resample_axis y;

    if (in->dtype != DTYPE_U8 && in->dtype != DTYPE_U16 && in->dtype != DTYPE_F32)
        return fail("found %s, expected u8, u16 or f32: convert it with tcat --dtype",
                    record_phrase(&pair->result).text);
    pair->needs_inspection = in->dtype == DTYPE_F32 && in->pixfmt->has_alpha &&
                             options->filter != FILTER_NEAREST &&
                             !tags_has(&pair->result.tags, "pixfmt");
    *out = *in;
    out->width = size.width;
    out->height = size.height;

    /* Without a tag, the new height would stand for another matrix. */
    if (in->pixfmt->planes > 1 && image_matrix(out) != image_matrix(in))
        out->matrix = image_matrix(in);
    if (image_to_record(out, &pair->result) < 0)
        return -1;

    find_axes(options, pair, &x, &y);
    if (changes_nothing(&x) && changes_nothing(&y))
        return 0;
    if (options->size.width > 0 && options->size.height > 0 && stretch_aspect(pair) < 0)
        return -1;
    return image_move_view(&pair->result.tags, in->width, in->height, x.origin, y.origin, x.step,
                           y.step);
}

/* An optical flow or a map of features has the shape of an image with alpha, but not its signs. */
static void inspect(const struct image_pair *pair)
{
    if (pair->limits.low < 0)
        warning(
            "found %u channels with values down to %g, but the last is taken for alpha: to scale "
            "each alone, pass them through tcat --permute 2,0,1 | tcat --unstack",
            pair->in.pixfmt->channels, pair->limits.low);
}

/* Luma or packed pixels, and the planes of chroma, which are alike. */
struct scale_plan {
    struct image_plan plan;
    struct part {
        struct resample_problem problem;
        struct op_plan *plan;
    } parts[2];
};

static void free_plan(struct image_plan *plan)
{
    struct part *parts = ((struct scale_plan *)plan)->parts;

    for (struct part *part = parts; part < parts + 2 && part->plan; part++)
        op_plan_free(part->plan);
    free(plan);
}

/* Chroma has its siting in both images. Where that is on the first of two luma samples, it is
 * half a pixel before their middle, and those two halves differ in size. */
static void subsample(struct resample_axis *axis, unsigned shift, bool cosited)
{
    if (shift == 0)
        return;
    axis->inputs = size_div_up(axis->inputs, 2);
    axis->outputs = size_div_up(axis->outputs, 2);
    axis->origin = (axis->origin - (cosited ? (axis->step - 1) / 2 : 0)) / 2;
}

/* Then pixels are copied, and lose nothing to their alpha. */
static bool only_crops(const struct resample_axis *axis)
{
    return axis->step == 1 && axis->origin == floor(axis->origin);
}

static struct resample_problem problem_for(const struct scale_options *options,
                                           const struct image_pair *pair, unsigned plane)
{
    const struct image *in = &pair->in;
    struct resample_problem problem = {
        .filter = options->filter,
        .dtype = in->dtype,
        .channels = image_plane(in, plane).channels,
        .has_alpha = in->pixfmt->has_alpha,
        .largest = (1U << image_depth(in)) - 1,
    };

    find_axes(options, pair, &problem.x, &problem.y);
    if (plane > 0) {
        subsample(&problem.x, in->pixfmt->shift_x, image_siting(in) != SITING_CENTER);
        subsample(&problem.y, in->pixfmt->shift_y, image_siting(in) == SITING_TOP_LEFT);
    }
    if (only_crops(&problem.x) && only_crops(&problem.y))
        problem.filter = FILTER_NEAREST;
    return problem;
}

static int plan_pass(struct scale_plan *plan, unsigned pass)
{
    struct part *part = &plan->parts[pass > 0];
    const struct resample_problem *problem = &part->problem;
    size_t pixels = problem->x.inputs * problem->y.inputs + problem->x.outputs * problem->y.outputs;

    if (!part->plan)
        part->plan = op_plan_new(&scale_operation, plan->plan.choice.device, problem);
    if (!part->plan)
        return -1;
    plan->plan.strip_rows[pass] =
        image_strip_rows(problem->y.outputs, pixels * resample_pixel_size(problem),
                         part->plan->implementation->job_size, SCALE_LEAST_ROWS);
    return 0;
}

static struct image_plan *make_plan(void *context, struct engine *engine,
                                    const struct image_pair *pair)
{
    struct scale_plan *plan = allocate(1, sizeof *plan);
    struct phrase what;

    if (!plan)
        return NULL;
    snprintf(what.text, sizeof what.text, "%s %zux%zu to %zux%zu", pair->in.pixfmt->name,
             pair->in.width, pair->in.height, pair->out.width, pair->out.height);
    plan->plan.passes = pair->in.pixfmt->planes;
    plan->plan.work = (struct work){&scale_operation, .input_size = image_size(&pair->in)};
    for (unsigned plane = 0; plane < plan->plan.passes; plane++) {
        plan->parts[plane > 0].problem = problem_for(context, pair, plane);
        plan->plan.work.parts[plane] = &plan->parts[plane > 0].problem;
    }

    int status = engine_choose_for(engine, &plan->plan.work, what.text, &plan->plan.choice);
    for (unsigned pass = 0; status == 0 && pass < plan->plan.passes; pass++)
        status = plan_pass(plan, pass);
    if (status < 0) {
        free_plan(&plan->plan);
        return NULL;
    }
    return &plan->plan;
}

static const struct part *part_for(const struct strip *strip)
{
    return &((const struct scale_plan *)strip->plan)->parts[strip->pass > 0];
}

static struct span reach(const struct strip *strip, unsigned plane)
{
    const struct resample_problem *problem = &part_for(strip)->problem;

    return plane == strip->pass ? resample_reach(problem->filter, &problem->y, strip->rows)
                                : (struct span){0};
}

static int compute(const struct strip *strip, unsigned queue)
{
    struct resample_job job = {strip->in[strip->pass], strip->out[strip->pass], strip->rows.first,
                               strip->rows.count};

    return op_plan_run(part_for(strip)->plan, &job, queue);
}

struct image_filter *scale_new(struct engine *engine, struct scale_options *options)
{
    static const struct image_filter_ops ops = {describe,  inspect, make_plan,
                                                free_plan, reach,   compute};

    return image_filter_new(&ops, options, engine);
}
