#include "op/scale/scale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "op/scale/operation.h"

/* A decoder's samples may be a level or two off those of a full decode. With both sides divided by
 * this or more, those errors average out. */
#define LEAST_SHRINK 2.0

static const struct scale_options *options_for(const void *context, const struct image_pair *pair)
{
    static const struct scale_options copy = {.filter = FILTER_NEAREST};

    return tags_has(pair->in_tags, SHRINK_TAG) ? &copy : context;
}

static struct geometry geometry_for(const void *context, const struct image_pair *pair)
{
    return geometry_of(options_for(context, pair), &pair->in, pair->in_tags);
}

/* The last channel of a plain array, such as an optical flow, is no alpha. */
static bool has_tagged_alpha(const struct image_pair *pair)
{
    return pair->in.pixfmt->has_alpha && tags_has(pair->in_tags, "pixfmt");
}

static int describe(void *context, struct image_pair *pair)
{
    const struct image *in = &pair->in;
    struct image *out = &pair->out;
    struct tags *tags = &pair->result.tags;
    struct geometry geometry = geometry_for(context, pair);

    if (in->dtype != DTYPE_U8 && in->dtype != DTYPE_U16 && in->dtype != DTYPE_F32)
        return fail("found %s, expected u8, u16 or f32: convert it with tcat --dtype",
                    record_phrase(&pair->result).text);
    *out = *in;
    out->width = geometry.x.length;
    out->height = geometry.y.length;

    /* Without a tag, the new height would stand for another matrix. */
    if (in->pixfmt->planes > 1 && image_matrix(out) != image_matrix(in))
        out->matrix = image_matrix(in);
    if (image_to_record(out, &pair->result) < 0)
        return -1;
    if (in->pixfmt->has_alpha && !has_tagged_alpha(pair))
        tags_remove(tags, "pixfmt");
    tags_remove(tags, SHRINK_TAG);
    return geometry_update_tags(options_for(context, pair), in, tags);
}

/* Luma or packed pixels, and the planes of chroma, which are alike. */
struct scale_plan {
    struct image_plan plan;
    struct part {
        struct geometry geometry;
        struct resample_problem problem;
        uint16_t black;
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

static uint16_t black_of(const struct image *image, unsigned plane)
{
    bool is_limited = image->pixfmt->planes > 1
                          ? image->range != RANGE_FULL
                          : image->range == RANGE_LIMITED && image->pixfmt->channels == 1;
    unsigned level = plane > 0 ? 128 : is_limited ? 16 : 0;

    return (uint16_t)(level << image_depth(image) >> 8);
}

static struct part part_of(const struct scale_options *options, const struct image_pair *pair,
                           unsigned plane)
{
    const struct image *in = &pair->in;
    struct geometry luma = geometry_for(options, pair);
    struct geometry geometry = plane > 0 ? geometry_of_chroma(luma, in) : luma;
    struct resample_problem problem = {
        .filter = options->filter,
        .dtype = in->dtype,
        .channels = image_plane(in, plane).channels,
        .has_alpha = has_tagged_alpha(pair),
        .largest = (1U << image_depth(in)) - 1,
        .x = geometry.x.axis,
        .y = geometry.y.axis,
    };

    /* Then pixels are copied, and lose nothing to their alpha. */
    if (axis_only_crops(&problem.x) && axis_only_crops(&problem.y))
        problem.filter = FILTER_NEAREST;
    return (struct part){geometry, problem, black_of(in, plane)};
}

static int plan_pass(struct scale_plan *plan, unsigned pass)
{
    struct part *part = &plan->parts[pass > 0];
    const struct resample_problem *problem = &part->problem;
    const struct geometry *geometry = &part->geometry;
    size_t pixels = problem->x.inputs * problem->y.inputs + geometry->x.length * geometry->y.length;

    if (!part->plan)
        part->plan = op_plan_new(&scale_operation, plan->plan.choice.device, problem);
    if (!part->plan)
        return -1;
    plan->plan.strip_rows[pass] =
        image_strip_rows(geometry->y.length, pixels * resample_pixel_size(problem),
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
        plan->parts[plane > 0] = part_of(context, pair, plane);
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

static bool serves(void *context, const struct image_plan *plan, const struct image_pair *pair)
{
    const struct part *part = ((const struct scale_plan *)plan)->parts;
    struct geometry geometry = geometry_for(context, pair);

    return part->problem.has_alpha == has_tagged_alpha(pair) &&
           geometry_equal(&part->geometry, &geometry);
}

static const struct part *part_for(const struct strip *strip)
{
    return &((const struct scale_plan *)strip->plan)->parts[strip->pass > 0];
}

/* The outputs of the axis that lie in a strip, whose other rows are padding. */
static struct span scaled_rows(const struct strip *strip)
{
    const struct side *y = &part_for(strip)->geometry.y;
    size_t end = y->padding + y->axis.outputs;
    size_t first = size_clamp(strip->rows.first, y->padding, end);

    return (struct span){first - y->padding,
                         size_clamp(strip->rows.first + strip->rows.count, first, end) - first};
}

static struct span reach(const struct strip *strip, unsigned plane)
{
    const struct resample_problem *problem = &part_for(strip)->problem;
    struct span rows = scaled_rows(strip);

    if (plane != strip->pass || rows.count == 0)
        return (struct span){0};
    return resample_reach(problem->filter, &problem->y, rows);
}

static void fill_black(const struct part *part, char *pixels, size_t count)
{
    if (part->problem.dtype != DTYPE_U16) {
        memset(pixels, part->black, count * resample_pixel_size(&part->problem));
        return;
    }
    for (size_t i = 0; i < count * part->problem.channels; i++)
        memcpy(pixels + i * sizeof part->black, &part->black, sizeof part->black);
}

/* Spreads the scaled rows, which lie end to end at the start of the strip, and fills in the rest.
 */
static void pad(const struct strip *strip, struct span scaled)
{
    const struct part *part = part_for(strip);
    const struct side *x = &part->geometry.x;
    size_t size = resample_pixel_size(&part->problem);
    size_t top = part->geometry.y.padding + scaled.first;
    size_t right = x->padding + x->axis.outputs;
    char *out = strip->out[strip->pass];

    for (size_t i = strip->rows.count; i-- > 0;) {
        size_t y = strip->rows.first + i;
        char *row = out + i * x->length * size;

        if (y < top || y >= top + scaled.count) {
            fill_black(part, row, x->length);
            continue;
        }
        memmove(row + x->padding * size, out + (y - top) * x->axis.outputs * size,
                x->axis.outputs * size);
        fill_black(part, row, x->padding);
        fill_black(part, row + right * size, x->length - right);
    }
}

static int compute(const struct strip *strip, unsigned queue)
{
    const struct part *part = part_for(strip);
    struct span rows = scaled_rows(strip);
    struct resample_job job = {strip->in[strip->pass], strip->out[strip->pass], rows.first,
                               rows.count};

    if (rows.count > 0 && op_plan_run(part->plan, &job, queue) < 0)
        return -1;
    if (rows.count < strip->rows.count || part->problem.x.outputs < part->geometry.x.length)
        pad(strip, rows);
    return 0;
}

struct image_filter *scale_new(struct engine *engine, struct scale_options *options)
{
    static const struct image_filter_ops ops = {
        .describe = describe,
        .plan = make_plan,
        .free_plan = free_plan,
        .reach = reach,
        .compute = compute,
        .serves = serves,
    };

    return image_filter_new(&ops, options, engine);
}

/* --short-side and --crop prepare the input of trained models, which should be Pillow's. */
static bool plan_shrink(const void *context, size_t width, size_t height,
                        struct resample_problem *problem)
{
    const struct scale_options *options = context;
    const struct image image = {pixfmt_packed(1), DTYPE_U8, width, height};
    struct geometry geometry = geometry_of(options, &image, &(struct tags){0});

    problem->filter = options->filter;
    problem->x = geometry.x.axis;
    problem->y = geometry.y.axis;
    return options->filter != FILTER_NEAREST && options->short_side == 0 &&
           options->crop.width == 0 && problem->x.step >= LEAST_SHRINK &&
           problem->y.step >= LEAST_SHRINK;
}

struct shrink_request scale_shrink_request(struct engine *engine,
                                           const struct scale_options *options)
{
    return (struct shrink_request){plan_shrink, options, engine_host(engine)->isa};
}
