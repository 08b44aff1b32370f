#include "op/color/color.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/color/color_steps.h"
#include "op/color/operation.h"
#include "stream/spool.h"

struct colorer {
    struct color_options options;
    struct image_filter *filter;
    struct color_request request; /* for the image that was described last */
};

int sample_format_parse(const char *text, struct sample_format *format)
{
    static const struct {
        const char *name;
        const char *pixfmt;
        enum dtype dtype;
    } packed[] = {
        {"rgb24", "rgb", DTYPE_U8},     {"bgr24", "bgr", DTYPE_U8},
        {"gray16", "gray", DTYPE_U16},  {"graya16", "graya", DTYPE_U16},
        {"rgb48", "rgb", DTYPE_U16},    {"bgr48", "bgr", DTYPE_U16},
        {"rgba64", "rgba", DTYPE_U16},  {"bgra64", "bgra", DTYPE_U16},
        {"grayf32", "gray", DTYPE_F32}, {"grayaf32", "graya", DTYPE_F32},
        {"rgbf32", "rgb", DTYPE_F32},   {"bgrf32", "bgr", DTYPE_F32},
        {"rgbaf32", "rgba", DTYPE_F32}, {"bgraf32", "bgra", DTYPE_F32},
    };
    struct phrase name;
    size_t length = strlen(text);

    /* ffmpeg's names for deep formats end in their byte order. */
    if (length > 2 && strcmp(text + length - 2, "le") == 0)
        length -= 2;
    snprintf(name.text, sizeof name.text, "%.*s", (int)size_min(length, sizeof name.text - 1),
             text);
    for (size_t i = 0; i < COUNT_OF(packed); i++) {
        if (strcmp(name.text, packed[i].name) == 0) {
            *format = (struct sample_format){pixfmt_named(packed[i].pixfmt), packed[i].dtype};
            return 0;
        }
    }
    format->pixfmt = pixfmt_named(name.text);
    if (!format->pixfmt)
        return fail_usage(
            "found '%s', expected gray, rgb, rgba, bgr, bgra, yuv420p, yuv422p, yuv444p, "
            "nv12, or a deep form such as gray16, rgb48, rgbf32 or yuv420p10",
            text);
    format->dtype = format->pixfmt->depth > 8 ? DTYPE_U16 : DTYPE_U8;
    return 0;
}

/* The first that is set. */
static unsigned first_of(unsigned a, unsigned b, unsigned c)
{
    return a ? a : b ? b : c;
}

/* Afterwards `in` says all that matters of matrix, range and siting, and nothing else. */
static void interpret(const struct color_options *options, struct image *in, bool to_yuv)
{
    struct image said = *in;

    /* The options describe a result in YUV, and grey beside YUV is no part of that side. */
    if (!to_yuv) {
        said.matrix = first_of(options->matrix, in->matrix, 0);
        said.range = first_of(options->range, in->range, 0);
        said.siting = first_of(options->siting, in->siting, 0);
    }
    if (image_is_yuv(in)) {
        said.matrix = first_of(options->from_matrix, said.matrix, options->matrix);
        said.siting = first_of(said.siting, options->siting, 0);
        in->matrix = image_matrix(&said);
        in->range =
            first_of(options->from_range, said.range, first_of(options->range, RANGE_LIMITED, 0));
        in->siting = in->pixfmt->shift_x > 0 ? image_siting(&said) : SITING_UNTAGGED;
        return;
    }
    in->matrix = MATRIX_UNTAGGED;
    in->range =
        image_is_gray(in) ? first_of(options->from_range, said.range, RANGE_FULL) : RANGE_FULL;
    in->siting = SITING_UNTAGGED;
}

/* Without a format in the options, the result has that of the input. */
static struct image layout_for(const struct color_options *options, const struct image *in)
{
    struct image out = {options->format.pixfmt, options->format.dtype, in->width, in->height};

    if (!out.pixfmt) {
        out.pixfmt = in->pixfmt;
        out.dtype = dtype_is_float(in->dtype) ? DTYPE_F32 : in->dtype;
    }
    out.channel_axis =
        !image_is_yuv(&out) && in->channel_axis && in->pixfmt->channels == 1 && !options->colormap;
    return out;
}

static void choose_yuv_coding(const struct color_options *options, struct color_request *request)
{
    const struct image *in = &request->in;
    struct image *out = &request->out;

    out->matrix = first_of(options->matrix, color_request_matrix(request), 0);
    out->range = first_of(options->range, image_is_yuv(in) ? in->range : 0, RANGE_LIMITED);

    /* Files have no way to say that 4:2:2 is not sited on the left. */
    bool becomes_422 = out->pixfmt->shift_y == 0 && in->pixfmt->shift_y > 0;
    if (out->pixfmt->shift_x > 0)
        out->siting = first_of(options->siting, becomes_422 ? 0 : in->siting, image_siting(out));
}

static struct color_request request_for(const struct color_options *options, const struct image *in,
                                        const struct tags *tags)
{
    struct color_request request = {
        .in = *in,
        .out = layout_for(options, in),
        .space = {.primaries = &srgb_primaries},
        .background = options->background,
        .gray_matrix = options->matrix,
        .nearest_chroma = options->nearest_chroma,
        .colormap = options->colormap,
    };

    interpret(options, &request.in, image_is_yuv(&request.out));
    if (!options->colormap)
        request.space = color_space_of(in, tags);
    request.to_srgb = options->to_srgb || options->colormap || color_request_needs_srgb(&request);
    if (image_is_yuv(&request.out))
        choose_yuv_coding(options, &request);
    return request;
}

static int check_input(const struct color_options *options, const struct image_pair *pair)
{
    const struct image *in = &pair->in;

    if (options->colormap && (image_is_yuv(in) || in->pixfmt->channels > 1))
        return fail(
            "found %s, expected one number a pixel for --colormap: icolor --pixfmt gray makes that",
            in->pixfmt->name);
    if (!options->colormap && in->dtype != DTYPE_U8 && in->dtype != DTYPE_U16 &&
        !dtype_is_float(in->dtype))
        return fail(
            "found %s, expected u8, u16 or floats: convert it with tcat --dtype, or draw it "
            "with --colormap",
            record_phrase(&pair->result).text);
    return 0;
}

static int describe(void *context, struct image_pair *pair)
{
    struct colorer *colorer = context;
    const struct color_options *options = &colorer->options;
    const struct color_request *request = &colorer->request;
    int64_t rows[2];
    bool has_row = tags_integers(&pair->result.tags, "row", &rows[0], 1);
    bool has_rows = tags_integers(&pair->result.tags, "rows", &rows[1], 1);

    if (check_input(options, pair) < 0)
        return -1;
    colorer->request = request_for(options, &pair->in, pair->in_tags);
    pair->in = request->in;
    pair->out = request->out;
    pair->limits = options->limits;
    pair->needs_limits = options->colormap && options->limits.low == options->limits.high;
    if (request->to_srgb)
        image_drop_colors(&pair->result.tags);
    else if (!request->space.icc)
        tags_remove(&pair->result.tags, "icc");
    if (image_to_record(&pair->out, &pair->result) < 0)
        return -1;

    /* Rows stay what they were. */
    if (has_row && !image_is_yuv(&pair->out) &&
        tags_set_integer(&pair->result.tags, "row", rows[0]) < 0)
        return -1;
    return has_rows ? tags_set_integer(&pair->result.tags, "rows", rows[1]) : 0;
}

struct color_plan {
    struct image_plan plan;
    uint64_t space; /* the hash of the input's */
    struct color_steps steps;
    struct op_plan *conversion;
    enum isa isa;
    unsigned queues;
    struct buffer *scratch; /* for each queue */
};

static void free_plan(struct image_plan *plan)
{
    struct color_plan *own = (struct color_plan *)plan;

    for (unsigned i = 0; own->scratch && i < own->queues; i++)
        buffer_free(&own->scratch[i]);
    free(own->scratch);
    op_plan_free(own->conversion);
    color_steps_free(&own->steps);
    free(plan);
}

/* Completes a plan that has its steps. */
static int place_plan(struct color_plan *own, struct engine *engine, const struct image_pair *pair)
{
    const struct image *in = &pair->in;
    struct image_plan *plan = &own->plan;
    struct phrase what;

    snprintf(what.text, sizeof what.text, "%s %zux%zu to %s", in->pixfmt->name, in->width,
             in->height, pair->out.pixfmt->name);
    plan->work = (struct work){&color_operation, {&own->steps.last}, image_size(in)};
    if (engine_choose_for(engine, &plan->work, what.text, &plan->choice) < 0)
        return -1;
    own->conversion = op_plan_new(&color_operation, plan->choice.device, &own->steps.last);
    own->isa = engine_host(engine)->isa;
    own->queues = plan->choice.device->queues;
    own->scratch = own->conversion ? allocate(own->queues, sizeof *own->scratch) : NULL;
    if (!own->scratch)
        return -1;

    size_t size = image_size(in) + image_size(&pair->out);
    plan->passes = 1;
    plan->strip_rows[0] = size_round_up(
        image_strip_rows(in->height, size, own->conversion->implementation->job_size, 1), 2);
    return 0;
}

static struct image_plan *make_plan(void *context, struct engine *engine,
                                    const struct image_pair *pair)
{
    const struct color_request *request = &((const struct colorer *)context)->request;
    struct color_plan *plan = allocate(1, sizeof *plan);

    if (!plan)
        return NULL;
    plan->space = color_space_hash(&request->space);
    if (color_steps_init(&plan->steps, request) < 0 || place_plan(plan, engine, pair) < 0) {
        free_plan(&plan->plan);
        return NULL;
    }
    return &plan->plan;
}

static bool serves(void *context, const struct image_plan *plan, const struct image_pair *pair)
{
    const struct colorer *colorer = context;

    (void)pair;
    return ((const struct color_plan *)plan)->space == color_space_hash(&colorer->request.space);
}

static struct span reach(const struct strip *strip, unsigned plane)
{
    return color_steps_reach(&((const struct color_plan *)strip->plan)->steps, plane, strip->rows);
}

static int compute(const struct strip *strip, unsigned queue)
{
    const struct color_plan *plan = (const struct color_plan *)strip->plan;
    struct recolor_job job = {.rows = strip->rows, .limits = strip->pair->limits};

    memcpy(job.in, strip->in, sizeof job.in);
    memcpy(job.out, strip->out, sizeof job.out);
    if (color_steps_prepare(&plan->steps, plan->isa, &job, &plan->scratch[queue]) < 0)
        return -1;
    return op_plan_run(plan->conversion, &job, queue);
}

struct colorer *colorer_new(struct engine *engine, const struct color_options *options)
{
    static const struct image_filter_ops ops = {
        .describe = describe,
        .plan = make_plan,
        .free_plan = free_plan,
        .reach = reach,
        .compute = compute,
        .serves = serves,
    };
    struct colorer *colorer = allocate(1, sizeof *colorer);

    if (!colorer)
        return NULL;
    colorer->options = *options;
    if (!options->format.pixfmt && options->colormap)
        colorer->options.format = (struct sample_format){
            pixfmt_packed(options->colormap == COLORMAP_GRAY ? 1 : 3), DTYPE_U8};
    colorer->filter = image_filter_new(&ops, colorer, engine);
    if (!colorer->filter) {
        free(colorer);
        return NULL;
    }
    return colorer;
}

void colorer_free(struct colorer *colorer)
{
    if (colorer)
        image_filter_free(colorer->filter);
    free(colorer);
}

int colorer_mark(const struct colorer *colorer, const struct shard *shard)
{
    const struct color_options *options = &colorer->options;

    if (shard->cut == CUT_ROWS && options->format.pixfmt && options->format.pixfmt->planes > 1)
        return fail(
            "found shards cut by rows, which cannot be joined as planes: use tshard --frames");
    if (shard->cut == CUT_ROWS && options->colormap && options->limits.low == options->limits.high)
        return fail("found shards cut by rows, which would each have their own colour scale: give "
                    "--limits, or use tshard --frames");
    return 0;
}

/* More shards than rows leave some with none, which is no image but must look like the others. */
static int pass_no_rows(struct colorer *colorer, const struct source *in, struct sink *out)
{
    struct image_pair pair = {.in_tags = &in->record.tags};
    int status = record_copy(&pair.result, &in->record);

    pair.result.shape.dims[0] = 1;
    pair.result.sparse = false;
    if (status < 0 || image_from_record(&pair.result, &pair.in) < 0 ||
        describe(colorer, &pair) < 0) {
        record_free(&pair.result);
        return -1;
    }
    pair.result.shape.dims[0] = 0;
    status = sink_record(out, &pair.result, NULL);
    record_free(&pair.result);
    return status;
}

int colorer_run(struct colorer *colorer, struct source *in, struct sink *out)
{
    bool is_part = in->in_shard && in->shard.cut == CUT_ROWS;

    if (is_part && spool_settle(in) < 0)
        return -1;
    if (is_part && source_rows(in) == 0)
        return pass_no_rows(colorer, in, out);
    return image_filter_run(colorer->filter, in, out);
}
