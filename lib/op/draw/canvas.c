#include "op/draw/canvas.h"

#include <math.h>
#include <string.h>

#include "base/extremes.h"
#include "kernels/common/span.h"

/* The signals of reference white, by ITU-R BT.2408. */
#define PQ_WHITE 0.58
#define HLG_WHITE 0.75

/* The samples of one plane: sample (i,j) lies at origin + (i,j) * step. */
struct sample_grid {
    struct plane plane;
    struct place origin;
    struct place step;
};

bool canvas_takes(const struct image *image)
{
    return !image_is_gray(image) &&
           (image->dtype == DTYPE_U8 || image->dtype == DTYPE_U16 || image->dtype == DTYPE_F32);
}

struct canvas canvas_of(struct bitmap *bitmap)
{
    struct canvas canvas = {bitmap->image, bitmap->pixels.data, bitmap_aspect(bitmap), 1};
    const char *transfer = tags_text(&bitmap->tags, "transfer");

    if (transfer && strcmp(transfer, "smpte2084") == 0)
        canvas.white = PQ_WHITE;
    else if (transfer && strcmp(transfer, "arib-std-b67") == 0)
        canvas.white = HLG_WHITE;
    return canvas;
}

static double largest_sample(const struct image *image)
{
    return image_depth(image) > 0 ? ldexp(1, (int)image_depth(image)) - 1 : 1;
}

static struct ink yuv_ink(const struct image *image, double red, double green, double blue)
{
    static const double weights[][2] = {[MATRIX_601] = {0.299, 0.114},
                                        [MATRIX_709] = {0.2126, 0.0722},
                                        [MATRIX_2020] = {0.2627, 0.0593}};
    const double *weight = weights[image_matrix(image)];
    double luma = green + weight[0] * (red - green) + weight[1] * (blue - green);
    double unit = ldexp(1, (int)image_depth(image) - 8);
    bool is_full = image->range == RANGE_FULL;
    double chroma_range = is_full ? largest_sample(image) : 224 * unit;
    double cb = 128 * unit + chroma_range * (blue - luma) / (2 - 2 * weight[1]);
    double cr = 128 * unit + chroma_range * (red - luma) / (2 - 2 * weight[0]);

    luma = is_full ? luma * largest_sample(image) : (16 + 219 * luma) * unit;
    cb = fmin(cb, largest_sample(image));
    cr = fmin(cr, largest_sample(image));

    /* nv12 has both chroma channels in its second plane. */
    return (struct ink){{{(float)luma}, {(float)cb, (float)cr}, {(float)cr}}};
}

struct ink canvas_ink(const struct canvas *canvas, uint32_t rgb)
{
    const struct image *image = &canvas->image;
    double levels[3];
    struct ink ink = {{{0}}};

    for (unsigned i = 0; i < 3; i++)
        levels[i] = canvas->white * (rgb >> (16 - 8 * i) & UINT8_MAX) / UINT8_MAX;
    if (image_is_yuv(image))
        return yuv_ink(image, levels[0], levels[1], levels[2]);
    for (unsigned i = 0; i < 3; i++)
        ink.samples[0][image->pixfmt->is_bgr ? 2 - i : i] =
            (float)(levels[i] * largest_sample(image));
    ink.samples[0][3] = (float)largest_sample(image);
    return ink;
}

static float load_sample(enum dtype dtype, const void *samples, size_t index)
{
    if (dtype == DTYPE_U8)
        return ((const uint8_t *)samples)[index];
    if (dtype == DTYPE_U16)
        return ((const uint16_t *)samples)[index];
    return ((const float *)samples)[index];
}

static void mix_sample(enum dtype dtype, void *samples, size_t index, float ink, float share)
{
    float old = load_sample(dtype, samples, index);
    float mixed = old + share * (ink - old);

    if (dtype == DTYPE_U8)
        ((uint8_t *)samples)[index] = (uint8_t)lrintf(mixed);
    else if (dtype == DTYPE_U16)
        ((uint16_t *)samples)[index] = (uint16_t)lrintf(mixed);
    else
        ((float *)samples)[index] = mixed;
}

/* `first` is the index of the pixel's first sample. Alpha is not premultiplied, so the more
 * transparent a pixel was, the more of its new colour is the ink's. */
static void mix_pixel(const struct image *image, void *samples, size_t first, unsigned channels,
                      const float *ink, float coverage)
{
    float share = coverage;

    if (image->pixfmt->has_alpha) {
        channels--;

        float alpha = load_sample(image->dtype, samples, first + channels) / ink[channels];
        share = coverage / (coverage + (1 - coverage) * alpha);
        mix_sample(image->dtype, samples, first + channels, ink[channels], coverage);
    }
    for (unsigned channel = 0; channel < channels; channel++)
        mix_sample(image->dtype, samples, first + channel, ink[channel], share);
}

static double unit_clamp(double value)
{
    return lesser(greater(value, 0), 1);
}

static double length_of(double x, double y)
{
    return sqrt(x * x + y * y);
}

/* The share of a sample of side `size` that a stroke covers, as if its edges were straight. */
static double coverage_at(const struct stroke *stroke, struct place at, double size)
{
    struct place line = {stroke->to.x - stroke->from.x, stroke->to.y - stroke->from.y};
    struct place offset = {at.x - stroke->from.x, at.y - stroke->from.y};
    double square = line.x * line.x + line.y * line.y;
    double along = square > 0 ? unit_clamp((offset.x * line.x + offset.y * line.y) / square) : 0;
    double distance =
        fabs(length_of(offset.x - along * line.x, offset.y - along * line.y) - stroke->radius);
    double coverage = unit_clamp((stroke->width / 2 - distance) / size + 0.5);

    if (coverage == 0 || stroke->hole_radius == 0)
        return coverage;
    distance = length_of(at.x - stroke->hole.x, at.y - stroke->hole.y);
    return coverage * unit_clamp((distance - stroke->hole_radius) / size + 0.5);
}

/* Which of `count` samples on an axis lie within `reach` of the interval between a and b. */
static struct span samples_near(double a, double b, double reach, double origin, double step,
                                size_t count)
{
    double first = greater(ceil((lesser(a, b) - reach - origin) / step), 0);
    double end = lesser(floor((greater(a, b) + reach - origin) / step) + 1, (double)count);

    return first < end ? (struct span){(size_t)first, (size_t)(end - first)} : (struct span){0, 0};
}

/* Where a line passes the height y, or else its nearer end. `flat` is for one that has no slope. */
static double x_at_height(const struct stroke *stroke, double y, double flat)
{
    double rise = stroke->to.y - stroke->from.y;

    if (rise == 0)
        return flat;
    return stroke->from.x +
           unit_clamp((y - stroke->from.y) / rise) * (stroke->to.x - stroke->from.x);
}

static void paint_plane(const struct canvas *canvas, const struct sample_grid *grid,
                        const struct stroke *stroke, const float *ink)
{
    const struct plane *plane = &grid->plane;
    double size = (grid->step.x + grid->step.y) / 2;
    double reach = stroke->radius + (stroke->width + size) / 2;
    struct span rows = samples_near(stroke->from.y, stroke->to.y, reach, grid->origin.y,
                                    grid->step.y, plane->height);

    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        double y = grid->origin.y + (double)row * grid->step.y;
        struct span columns = samples_near(x_at_height(stroke, y - reach, stroke->from.x),
                                           x_at_height(stroke, y + reach, stroke->to.x), reach,
                                           grid->origin.x, grid->step.x, plane->width);

        for (size_t column = columns.first; column < columns.first + columns.count; column++) {
            struct place at = {grid->origin.x + (double)column * grid->step.x, y};
            float coverage = (float)coverage_at(stroke, at, size);

            if (coverage > 0)
                mix_pixel(&canvas->image, canvas->pixels + plane->offset,
                          (row * plane->width + column) * plane->channels, plane->channels, ink,
                          coverage);
        }
    }
}

void canvas_paint(const struct canvas *canvas, const struct stroke *stroke, const struct ink *ink)
{
    const struct image *image = &canvas->image;

    for (unsigned i = 0; i < image->pixfmt->planes; i++) {
        double across = i > 0 ? 1U << image->pixfmt->shift_x : 1;
        double down = i > 0 ? 1U << image->pixfmt->shift_y : 1;
        enum chroma_siting siting = i > 0 ? image_siting(image) : SITING_CENTER;
        const struct sample_grid grid = {
            image_plane(image, i),
            {siting == SITING_CENTER ? (across - 1) / 2 * canvas->aspect : 0,
             siting == SITING_TOP_LEFT ? 0 : (down - 1) / 2},
            {across * canvas->aspect, down},
        };

        paint_plane(canvas, &grid, stroke, ink->samples[i]);
    }
}
