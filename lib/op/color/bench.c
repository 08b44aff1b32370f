/* Conversion between pixel formats of 8 bits, in the strips that icolor cuts. */
#include "base/size.h"
#include "op/bench/catalog.h"
#include "op/bench/strips.h"
#include "op/color/operation.h"
#include "op/image/pictures.h"

struct color_variant {
    const char *from;
    const char *to;
    bool nearest_chroma;
};

struct color_trial {
    struct strips strips;
    struct image in;
    struct recolor_problem problem;
    const struct coloring_functions *functions;
    struct coloring_plan *plan;
    struct coloring_plan *reference;
};

/* YUV is BT.601's, of limited range. */
static struct pixel_layout layout_of(const struct pixfmt *pixfmt)
{
    return (struct pixel_layout){
        DTYPE_U8,
        8,
        pixfmt->planes,
        pixfmt->channels,
        pixfmt->is_bgr,
        .limited = pixfmt->planes > 1,
        .shift_x = pixfmt->shift_x,
        .shift_y = pixfmt->shift_y,
        .red_weight = 0.299,
        .blue_weight = 0.114,
    };
}

static int compute(struct trial *trial, const struct strips_job *strip)
{
    const struct color_trial *color = (struct color_trial *)trial;
    const unsigned char *frame = color->strips.in.data + strip->frame * image_size(&color->in);
    struct recolor_job job = {.rows = strip->rows};

    for (unsigned plane = 0; plane < color->problem.in.planes; plane++)
        job.in[plane] = frame + image_plane(&color->in, plane).offset;
    for (unsigned plane = 0; plane < color->problem.out.planes; plane++)
        job.out[plane] = strip->out[plane];
    return strip->by_reference ? ref_coloring.run(color->reference, &job, 0)
                               : color->functions->run(color->plan, &job, strip->queue);
}

static void describe(struct trial *trial)
{
    struct color_trial *color = (struct color_trial *)trial;
    const struct color_variant *variant = trial->variant;
    struct strips *strips = &color->strips;
    size_t width = trial->sizes.picture[0];
    size_t height = trial->sizes.picture[1];
    const struct image out = {pixfmt_named(variant->to), DTYPE_U8, width, height};

    color->in = (struct image){pixfmt_named(variant->from), DTYPE_U8, width, height};
    color->problem = (struct recolor_problem){width, height, layout_of(color->in.pixfmt),
                                              layout_of(out.pixfmt), variant->nearest_chroma};
    strips->compute = compute;
    strips->dtype = DTYPE_U8;
    strips->frames = trial->sizes.frames;
    strips->rows = height;
    strips->shift = out.pixfmt->shift_y;
    for (unsigned i = 0; i < out.pixfmt->planes; i++)
        strips->row_sizes[i] = image_plane(&out, i).width * image_plane(&out, i).channels;
    trial->work = (struct amounts){.pixels = (double)(strips->frames * width * height),
                                   .read = (double)(strips->frames * image_size(&color->in)),
                                   .written = (double)strips_size(strips)};
    color->functions = trial_table(trial, OPERATION_COLOR, &color->problem);
}

static int start(struct trial *trial)
{
    struct color_trial *color = (struct color_trial *)trial;
    struct strips *strips = &color->strips;
    size_t size = image_size(&color->in) + strips_size(strips) / strips->frames;

    strips->strip_rows =
        size_round_up(picture_strip_rows(strips->rows, size, color->functions->job_size, 1), 2);
    color->plan = color->functions->create(trial->device, &color->problem);
    color->reference = color->plan ? ref_coloring.create(trial->reference, &color->problem) : NULL;
    if (!color->reference)
        return -1;
    return strips_start(strips, DTYPE_U8, strips->frames * image_size(&color->in));
}

static void stop(struct trial *trial)
{
    struct color_trial *color = (struct color_trial *)trial;

    if (color->plan)
        color->functions->destroy(color->plan);
    if (color->reference)
        ref_coloring.destroy(color->reference);
    strips_stop(trial);
}

static const struct benchmark coloring = {
    sizeof(struct color_trial), TARGET_ANY, describe, start, strips_run, strips_check, stop};

const struct bench_case color_cases[] = {
    {"color/rgb", "yuv420p to RGB, nearest chroma", &coloring,
     &(const struct color_variant){"yuv420p", "rgb", true}, FRAMES_4K(4)},
    {"color/bilinear", "yuv420p to RGB, bilinear chroma", &coloring,
     &(const struct color_variant){"yuv420p", "rgb"}, FRAMES_4K(4), .calibrates = true},
    {"color/nv12", "nv12 to BGRA, nearest chroma", &coloring,
     &(const struct color_variant){"nv12", "bgra", true}, FRAMES_4K(4)},
    {"color/yuv", "RGB to yuv420p", &coloring, &(const struct color_variant){"rgb", "yuv420p"},
     FRAMES_4K(4)},
    {"color/gray", "RGB to grey", &coloring, &(const struct color_variant){"rgb", "gray"},
     FRAMES_4K(4)},
    {0},
};
