/* Conversion between pixel formats of 8 bits, in the strips that icolor cuts. */
#include "base/size.h"
#include "op/bench/strips.h"
#include "op/color/operation.h"
#include "op/image/image_filter.h"

struct color_variant {
    const char *from;
    const char *to;
    bool nearest_chroma;
};

struct color_trial {
    struct strips strips;
    struct image in;
    struct recolor_problem problem;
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
    return op_plan_run(strip->plan, &job, strip->queue);
}

static void describe(struct trial *trial)
{
    struct color_trial *color = (struct color_trial *)trial;
    const struct color_variant *variant = trial->variant;
    struct strips *strips = &color->strips;
    size_t width = trial->sizes.image[0];
    size_t height = trial->sizes.image[1];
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
    strips->in_dtype = DTYPE_U8;
    strips->in_count = strips->frames * image_size(&color->in);
    trial->exact = true;
    trial_use(trial, &color_operation, &color->problem);
    strips->strip_rows = size_round_up(
        image_strip_rows(height, image_size(&color->in) + image_size(&out), trial->job_size, 1), 2);
}

static const struct benchmark benchmark = STRIPS_BENCHMARK(struct color_trial, describe);

const struct bench_case color_benchmarks[] = {
    {"color/rgb", "yuv420p to RGB, nearest chroma", &benchmark,
     &(const struct color_variant){"yuv420p", "rgb", true}, FRAMES_4K(4)},
    {"color/bilinear", "yuv420p to RGB, bilinear chroma", &benchmark,
     &(const struct color_variant){"yuv420p", "rgb"}, FRAMES_4K(4), .calibrates = true},
    {"color/nv12", "nv12 to BGRA, nearest chroma", &benchmark,
     &(const struct color_variant){"nv12", "bgra", true}, FRAMES_4K(4)},
    {"color/yuv", "RGB to yuv420p", &benchmark, &(const struct color_variant){"rgb", "yuv420p"},
     FRAMES_4K(4)},
    {"color/gray", "RGB to grey", &benchmark, &(const struct color_variant){"rgb", "gray"},
     FRAMES_4K(4)},
    {0},
};
