#include "format/image/convert.h"

#include <math.h>
#include <stdlib.h>

#include "format/color/color_steps.h"
#include "kernels/color/recolor_rows.h"
#include "kernels/scale/resample_tiled.h"

/* The bytes that a task reads and writes: they stay in the level 2 cache between the steps. */
#define STRIP_SIZE MIB

/* No camera or disc comes near this ratio of a pixel's sides. */
#define WIDEST_ASPECT 64.0

static void swap_buffers(struct bitmap *bitmap)
{
    struct buffer pixels = bitmap->pixels;

    bitmap->pixels = bitmap->scratch;
    bitmap->scratch = pixels;
}

/* A change of an image into its bitmap's scratch buffer, in strips. */
struct strips {
    const struct bitmap *bitmap;
    const struct image *out;
    enum isa isa;
    size_t rows;
    struct color_steps steps;
    struct conversion last;
    struct buffer *scratch; /* for each worker */
    struct resampler resampler;
};

static struct span rows_of(const struct strips *strips, size_t index)
{
    size_t first = index * strips->rows;

    return (struct span){first, size_min(strips->rows, strips->out->height - first)};
}

static int run_strips(struct strips *strips, struct bitmap *bitmap, pool_task *task,
                      struct pool *pool)
{
    const struct image *out = strips->out;
    size_t size = bitmap->pixels.size + color_steps_scratch_size(&strips->steps) + image_size(out);

    strips->bitmap = bitmap;
    strips->rows =
        size_round_up(size_div_up(out->height, size_div_up(size, STRIP_SIZE)), RESAMPLE_BAND);
    if (isa_choose(&strips->isa) < 0 || buffer_prepare(&bitmap->scratch, image_size(out), 1) < 0 ||
        pool_run(pool, size_div_up(out->height, strips->rows), task, strips) < 0)
        return -1;
    swap_buffers(bitmap);
    bitmap->image = *out;
    return 0;
}

static int recolor_strip(void *context, size_t index, unsigned worker)
{
    const struct strips *strips = context;
    const struct bitmap *bitmap = strips->bitmap;
    const struct image *out = strips->out;
    struct recolor_job job = {.rows = rows_of(strips, index)};

    for (unsigned plane = 0; plane < bitmap->image.pixfmt->planes; plane++)
        job.in[plane] = bitmap->pixels.data + image_plane(&bitmap->image, plane).offset;
    for (unsigned plane = 0; plane < out->pixfmt->planes; plane++)
        job.out[plane] =
            bitmap->scratch.data + image_plane(out, plane).offset +
            (job.rows.first >> (plane > 0 ? out->pixfmt->shift_y : 0)) * image_row_size(out, plane);
    if (color_steps_prepare(&strips->steps, strips->isa, &job, &strips->scratch[worker]) < 0)
        return -1;
    return recolor_rows(strips->isa, &strips->last, &job);
}

static int recolor(struct bitmap *bitmap, const struct color_request *request, struct pool *pool)
{
    struct strips strips = {.out = &request->out};
    int status = color_steps_init(&strips.steps, request);

    bitmap->image = request->in;
    if (status == 0 && (strips.steps.transform || !image_equal(&request->in, &request->out))) {
        conversion_init(&strips.last, &strips.steps.last);
        strips.scratch = allocate(pool_threads(pool), sizeof *strips.scratch);
        status = strips.scratch ? run_strips(&strips, bitmap, recolor_strip, pool) : -1;
    }
    for (unsigned i = 0; strips.scratch && i < pool_threads(pool); i++)
        buffer_free(&strips.scratch[i]);
    free(strips.scratch);
    color_steps_free(&strips.steps);
    return status;
}

static int resample_strip(void *context, size_t index, unsigned worker)
{
    const struct strips *strips = context;
    struct span rows = rows_of(strips, index);
    const struct resample_job job = {
        strips->bitmap->pixels.data,
        strips->bitmap->scratch.data + rows.first * image_row_size(strips->out, 0),
        rows.first,
        rows.count,
    };

    (void)worker;
    return resample_tiled(strips->isa, &strips->resampler, &job);
}

int bitmap_resize(struct bitmap *bitmap, size_t width, size_t height, struct pool *pool)
{
    const struct image *in = &bitmap->image;
    struct image out = *in;
    struct strips strips = {.out = &out};
    const struct resample_problem problem = {
        .filter = FILTER_BICUBIC,
        .dtype = in->dtype,
        .channels = in->pixfmt->channels,
        .has_alpha = in->pixfmt->has_alpha,
        .largest = (1U << image_depth(in)) - 1,
        .x = {in->width, width, 0, (double)in->width / (double)width},
        .y = {in->height, height, 0, (double)in->height / (double)height},
    };

    out.width = width;
    out.height = height;
    int status = resampler_init(&strips.resampler, &problem);
    if (status == 0)
        status = run_strips(&strips, bitmap, resample_strip, pool);
    resampler_free(&strips.resampler);
    return status;
}

/* The width at which the image is shown with square pixels, as players keep the height. */
static int find_shown_width(const struct bitmap *bitmap, size_t *width)
{
    double ratio = tags_has(&bitmap->tags, "stretched") ? 1 : bitmap_aspect(bitmap);
    double shown = fmax(round((double)bitmap->image.width * ratio), 1);

    if (ratio > WIDEST_ASPECT || shown > IMAGE_MAX_SIDE)
        return fail("found pixels %g times as wide as high, which is too wide to make them square",
                    ratio);
    *width = (size_t)shown;
    return 0;
}

/* Says all that matters of matrix, range and siting, and nothing else. */
static struct image stated_in_full(const struct image *image)
{
    struct image stated = {image->pixfmt, image->dtype, image->width, image->height};

    if (image_is_gray(image) && image->range == RANGE_LIMITED)
        stated.range = RANGE_LIMITED;
    if (!image_is_yuv(image))
        return stated;
    stated.matrix = image_matrix(image);
    stated.range = image->range ? image->range : RANGE_LIMITED;
    stated.siting = image->pixfmt->shift_x > 0 ? image_siting(image) : SITING_UNTAGGED;
    return stated;
}

/* Floats become bytes, because many viewers show 16 bits wrongly. So does video that is tone-mapped
 * for them. */
static struct image packed_result(const struct color_request *request,
                                  const struct image_support *support)
{
    const struct image *in = &request->in;
    bool has_alpha = in->pixfmt->has_alpha && support->alpha;
    bool is_tinted =
        in->pixfmt->has_alpha && !has_alpha && !background_is_gray(&request->background);
    bool is_gray = image_is_gray(in) && !support->only_rgb && !is_tinted;
    bool is_tone_mapped = image_is_yuv(in) && color_space_is_hdr(&request->space) && !support->hdr;
    struct image out = {pixfmt_packed((is_gray ? 1U : 3U) + has_alpha), DTYPE_U8, in->width,
                        in->height};

    if (dtype_is_float(in->dtype) && support->f32)
        out.dtype = DTYPE_F32;
    else if (in->dtype == DTYPE_U16 && support->u16 && !is_tone_mapped)
        out.dtype = DTYPE_U16;
    return out;
}

/* Whether a profile can stand for the primaries and the transfer. Linear light needs 16 bits. */
static bool can_describe(const struct color_request *request)
{
    const struct color_space *space = &request->space;

    if (space->unknown || image_is_yuv(&request->out))
        return false;
    return space->transfer == TRANSFER_SRGB ||
           (space->transfer == TRANSFER_LINEAR && request->out.dtype != DTYPE_U8);
}

static bool keeps_space(const struct color_request *request, const struct image_support *support)
{
    const struct color_space *space = &request->space;

    if (space->icc)
        return support->icc && !color_request_needs_srgb(request);
    if (color_space_is_hdr(space))
        return support->hdr && (request->out.dtype != DTYPE_U8 || request->in.dtype == DTYPE_U8);
    if (space->peak > 0 && request->out.dtype != DTYPE_F32)
        return false;
    return support->primaries || color_space_is_srgb(space) ||
           (support->icc && can_describe(request));
}

/* YUV stays as it is coded where the layout leaves that open. */
static struct image layout_result(const struct color_request *request, const struct image *layout)
{
    const struct image *in = &request->in;
    bool keeps_coding = image_is_yuv(in) && image_is_yuv(layout);
    struct image out = *layout;

    out.width = in->width;
    out.height = in->height;
    if (!out.matrix)
        out.matrix = color_request_matrix(request);
    if (keeps_coding && !out.range)
        out.range = in->range;
    if (keeps_coding && !out.siting && out.pixfmt->shift_y == in->pixfmt->shift_y)
        out.siting = in->siting;
    return stated_in_full(&out);
}

static int update_tags(struct tags *tags, const struct color_request *request,
                       const struct image_support *support)
{
    const struct color_space *space = &request->space;
    bool is_stated = support->primaries || color_space_is_hdr(space);

    if (!support->aspect) {
        tags_remove(tags, "aspect");
        tags_remove(tags, "stretched");
    }
    if (request->to_srgb || !space->icc)
        tags_remove(tags, "icc");
    if (request->to_srgb || !is_stated)
        image_drop_colorimetry(tags);
    if (request->to_srgb || is_stated || space->icc || color_space_is_srgb(space))
        return 0;
    return icc_create(tags, space->primaries, space->transfer == TRANSFER_LINEAR ? 1 : 0,
                      image_is_gray(&request->out));
}

/* Only packed pixels are resampled, so YUV takes a way through RGB. */
static int convert_and_resample(struct bitmap *bitmap, const struct color_request *request,
                                size_t width, struct pool *pool)
{
    struct color_request first = *request;
    struct color_request last = {.out = request->out, .space.primaries = &srgb_primaries};

    if (image_is_yuv(&request->out))
        first.out = (struct image){pixfmt_packed(3), request->out.dtype, request->in.width,
                                   request->in.height};
    if (recolor(bitmap, &first, pool) < 0 ||
        bitmap_resize(bitmap, width, request->in.height, pool) < 0)
        return -1;
    last.in = bitmap->image;
    last.out.width = width;
    return recolor(bitmap, &last, pool);
}

int bitmap_convert(struct bitmap *bitmap, const struct image_support *support,
                   const struct background *background, struct pool *pool)
{
    struct color_request request = {
        .in = stated_in_full(&bitmap->image),
        .space = color_space_of(&bitmap->image, &bitmap->tags),
        .background = *background,
    };
    size_t width = request.in.width;

    request.out = support->layout.pixfmt ? support->layout : packed_result(&request, support);
    request.to_srgb = !keeps_space(&request, support);
    if (support->layout.pixfmt)
        request.out = layout_result(&request, &support->layout);
    if (!support->aspect && find_shown_width(bitmap, &width) < 0)
        return -1;
    if (width == request.in.width ? recolor(bitmap, &request, pool) < 0
                                  : convert_and_resample(bitmap, &request, width, pool) < 0)
        return -1;
    return update_tags(&bitmap->tags, &request, support);
}

int bitmap_encode(struct bitmap *bitmap, const struct codec *codec,
                  const struct write_options *options, unsigned threads, struct output *output)
{
    const struct image_support support = {
        .alpha = codec->holds_alpha,
        .u16 = codec->holds_u16,
        .f32 = codec->holds_f32,
        .only_rgb = codec->holds_only_rgb,
        .icc = codec->holds_icc,
        /* Few viewers read these tags, so only what is a deep still already relies on them. */
        .hdr =
            codec->holds_cicp && bitmap->image.dtype == DTYPE_U16 && !image_is_yuv(&bitmap->image),
    };
    struct pool *pool = pool_new(threads);

    if (!pool)
        return -1;

    int status = bitmap_convert(bitmap, &support, &options->background, pool);
    pool_free(pool);
    return status < 0 ? -1 : codec->encode(bitmap, options, output);
}
