#include "format/color/color_steps.h"

#include <math.h>
#include <stdatomic.h>

#include "format/color/colorimetry.h"
#include "kernels/color/composite.h"
#include "kernels/color/overshoot.h"
#include "kernels/color/recolor_rows.h"

/* How far outside 0 to 1 a sound image goes. Along a straight edge, Lanczos reaches 0.27. A corner
 * reaches 0.69, and one channel of a pixel that was YUV, 0.94. */
#define EDGE_OVERSHOOT 0.3F
#define PIXEL_OVERSHOOT 0.95

static bool drops_alpha(const struct color_request *request)
{
    /* A colour map makes NaN transparent black, which stays black by default. */
    bool has_alpha = request->colormap ? request->background.given : request->in.pixfmt->has_alpha;

    return has_alpha && !request->out.pixfmt->has_alpha;
}

bool color_request_needs_srgb(const struct color_request *request)
{
    const struct image *in = &request->in;
    const struct image *out = &request->out;
    const struct color_space *space = &request->space;

    if (space->transfer == TRANSFER_LINEAR && in->dtype != DTYPE_U8 && out->dtype == DTYPE_U8)
        return true;
    if (!space->icc)
        return color_space_is_hdr(space) ? out->dtype == DTYPE_U8
                                         : space->peak > 0 && out->dtype != DTYPE_F32;
    return image_is_gray(in) != image_is_gray(out) || (image_is_yuv(out) && !image_is_yuv(in)) ||
           (drops_alpha(request) && !background_is_black_or_white(&request->background));
}

enum color_matrix color_request_matrix(const struct color_request *request)
{
    bool is_bt2020 = request->space.primaries == &bt2020_primaries;

    if (is_bt2020 && request->to_srgb)
        return MATRIX_709;
    return is_bt2020 && !request->in.matrix ? MATRIX_2020 : image_matrix(&request->in);
}

static struct pixel_layout layout_of(const struct image *image, enum color_matrix matrix)
{
    static const double weights[][2] = {
        [MATRIX_UNTAGGED] = {0.299, 0.114},
        [MATRIX_601] = {0.299, 0.114},
        [MATRIX_709] = {0.2126, 0.0722},
        [MATRIX_2020] = {0.2627, 0.0593},
    };

    return (struct pixel_layout){
        .dtype = image->dtype,
        .depth = image_depth(image),
        .planes = image->pixfmt->planes,
        .channels = image->pixfmt->channels,
        .is_bgr = image->pixfmt->is_bgr,
        .limited = image->range == RANGE_LIMITED,
        .red_weight = weights[matrix][0],
        .blue_weight = weights[matrix][1],
        .shift_x = image->pixfmt->shift_x,
        .shift_y = image->pixfmt->shift_y,
        .cosited_x = image->siting == SITING_LEFT || image->siting == SITING_TOP_LEFT,
        .cosited_y = image->siting == SITING_TOP_LEFT,
    };
}

static struct recolor_problem problem_of(const struct color_request *request,
                                         const struct image *in, const struct image *out)
{
    /* The grey of YUV is its luma. */
    enum color_matrix matrix = out->matrix  ? out->matrix
                               : in->matrix ? in->matrix
                                            : request->gray_matrix;

    return (struct recolor_problem){
        .width = in->width,
        .height = in->height,
        .in = layout_of(in, in->matrix),
        .out = layout_of(out, matrix),
        .nearest_chroma = request->nearest_chroma,
        .colormap = in == &request->in ? request->colormap : COLORMAP_NONE,
    };
}

/* The pixels in which colours are changed. Bytes would lose too much of HDR that was YUV. */
static struct image packed_for(const struct color_request *request)
{
    const struct image *in = &request->in;
    bool is_bytes = (request->colormap || in->dtype == DTYPE_U8) &&
                    request->out.dtype == DTYPE_U8 && request->space.peak == 0;
    bool is_gray = image_is_gray(in) && !request->colormap;
    bool has_alpha = request->colormap || in->pixfmt->has_alpha;

    if (drops_alpha(request) && !background_is_gray(&request->background))
        is_gray = false;
    return (struct image){pixfmt_packed((is_gray ? 1U : 3U) + has_alpha),
                          is_bytes ? DTYPE_U8 : DTYPE_F32, in->width, in->height};
}

static void set_background(struct color_steps *steps, const struct color_request *request)
{
    const struct color_space *space = &request->space;
    double rgb[3];

    for (size_t c = 0; c < 3; c++)
        rgb[c] = request->background.given ? request->background.rgb[c] / (double)UINT8_MAX : 1;
    if (!request->to_srgb && !space->icc && !color_space_is_srgb(space))
        colorimetry_from_srgb(space, rgb);
    for (size_t c = 0; c < 3; c++)
        steps->background[steps->packed.pixfmt->is_bgr ? 2 - c : c] = (float)rgb[c];
}

int color_steps_init(struct color_steps *steps, const struct color_request *request)
{
    const struct image *in = &request->in;
    struct image packed = packed_for(request);
    const struct icc_pixels pixels = {packed.dtype, packed.pixfmt->channels,
                                      image_is_gray(in) ? 1 : 3};

    *steps = (struct color_steps){.in = *in, .composites = drops_alpha(request)};
    if (request->to_srgb && srgb_transform_open(&steps->transform, &request->space, &pixels) < 0)
        return -1;
    steps->checks_floats = dtype_is_float(in->dtype) && !request->colormap &&
                           request->space.transfer != TRANSFER_LINEAR &&
                           (steps->transform || !dtype_is_float(request->out.dtype));
    if (!steps->transform && !steps->composites) {
        steps->last = problem_of(request, in, &request->out);
        return 0;
    }
    if (!steps->transform && in->pixfmt->is_bgr)
        packed.pixfmt = in->pixfmt;
    steps->packed = packed;
    steps->unpacks =
        packed.pixfmt != in->pixfmt || packed.dtype != in->dtype || in->range == RANGE_LIMITED;
    steps->last = problem_of(request, &packed, &request->out);
    set_background(steps, request);

    const struct recolor_problem first = problem_of(request, in, &packed);
    conversion_init(&steps->first, &first);
    return 0;
}

void color_steps_free(struct color_steps *steps)
{
    srgb_transform_close(steps->transform);
}

size_t color_steps_scratch_size(const struct color_steps *steps)
{
    return steps->packed.pixfmt ? image_size(&steps->packed) : 0;
}

struct span color_steps_reach(const struct color_steps *steps, unsigned plane, struct span rows)
{
    if (!steps->unpacks)
        return recolor_reach(&steps->last, plane, rows);
    return recolor_reach(&steps->first.problem, plane, recolor_reach(&steps->last, 0, rows));
}

static double furthest_of(struct limits limits)
{
    return limits.high - 1 > -limits.low ? limits.high : limits.low;
}

/* An error depends on one row alone, so it is the same for any strips or shards. */
static int check_floats(const struct image *in, enum isa isa, const struct recolor_job *job)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    size_t samples = in->width * in->pixfmt->channels;
    size_t row_size = image_row_size(in, 0);
    struct limits limits = {0, 1};
    size_t total = 0;

    for (size_t y = job->rows.first; y < job->rows.first + job->rows.count; y++) {
        size_t found = overshoot_find(isa, EDGE_OVERSHOOT, &limits, in->dtype,
                                      (const char *)job->in[0] + y * row_size, samples);

        if (4 * found >= 3 * samples || fabs(furthest_of(limits) - 0.5) > 0.5 + PIXEL_OVERSHOOT)
            return fail(
                "found the value %g, but floats go from 0 (black) to 1 (white): scale or clip "
                "them with tmap, use tcat --dtype u8 for 0 to 255, or icolor --colormap",
                furthest_of(limits));
        total += found;
    }
    if (8 * total >= job->rows.count * samples && !atomic_flag_test_and_set(&warned))
        warning("clipped the value %g and many others, as floats go from 0 (black) to 1 (white)",
                furthest_of(limits));
    return 0;
}

int color_steps_prepare(const struct color_steps *steps, enum isa isa, struct recolor_job *job,
                        struct buffer *scratch)
{
    const struct image *packed = &steps->packed;

    if (steps->checks_floats && check_floats(&steps->in, isa, job) < 0)
        return -1;
    if (!packed->pixfmt)
        return 0;

    struct recolor_job first = *job;
    size_t row_size = image_row_size(packed, 0);
    first.rows = recolor_reach(&steps->last, 0, job->rows);
    if (buffer_prepare(scratch, first.rows.count, row_size) < 0)
        return -1;
    first.out[0] = scratch->data;
    if (steps->unpacks && recolor_rows(isa, &steps->first, &first) < 0)
        return -1;
    for (size_t y = 0; y < first.rows.count; y++) {
        void *row = scratch->data + y * row_size;
        const void *from =
            steps->unpacks ? row : (const char *)job->in[0] + (first.rows.first + y) * row_size;

        if (steps->transform)
            srgb_transform_run(steps->transform, isa, row, from, packed->width);
        if (steps->composites)
            composite(isa, steps->background, packed->dtype, packed->pixfmt->channels, row,
                      steps->transform ? row : from, packed->width);
    }
    job->in[0] = scratch->data;
    job->top = first.rows.first;
    return 0;
}
