/* From two layouts to the stencils and mixes that lead from one to the other. The matrices are
 * those of ITU-R BT.601, BT.709 and BT.2020 (non-constant luminance). */
#include "kernels/color/recolor.h"

#include <math.h>

#include "base/size.h"

/* What is left of weights that cancel. */
#define NEGLIGIBLE 1e-12

/* An affine function of the input's components. */
struct affine {
    double weights[RECOLOR_COMPONENTS];
    double bias;
};

/* a * x + b * y */
static struct affine combine(double a, struct affine x, double b, struct affine y)
{
    for (size_t i = 0; i < RECOLOR_COMPONENTS; i++)
        x.weights[i] = a * x.weights[i] + b * y.weights[i];
    x.bias = a * x.bias + b * y.bias;
    return x;
}

static bool has_alpha(const struct pixel_layout *layout)
{
    return layout->channels % 2 == 0;
}

static unsigned component_count(const struct pixel_layout *layout)
{
    return layout->planes > 1 ? 3 : layout->channels;
}

/* A stored number is zero + unit * value. Values go from 0 to 1, and chroma from -1/2 to 1/2. */
struct coding {
    double zero;
    double unit;
};

static struct coding coding_of(const struct pixel_layout *layout, unsigned component)
{
    bool is_chroma = layout->planes > 1 && component > 0;
    double step = ldexp(1, (int)layout->depth - 8);

    if (layout->depth == 0)
        return (struct coding){0, 1};
    if (is_chroma)
        return (struct coding){128 * step, layout->limited ? 224 * step : 256 * step - 1};
    if (layout->limited && layout->channels < 3 && component == 0)
        return (struct coding){16 * step, 219 * step};
    return (struct coding){0, 256 * step - 1};
}

enum {
    RED,
    GREEN,
    BLUE,
    ALPHA
};

static void decode(const struct pixel_layout *layout, struct affine rgba[4])
{
    struct affine values[RECOLOR_COMPONENTS] = {0};
    double red = layout->red_weight;
    double blue = layout->blue_weight;

    for (unsigned i = 0; i < component_count(layout); i++) {
        struct coding coding = coding_of(layout, i);

        values[i].weights[i] = 1 / coding.unit;
        values[i].bias = -coding.zero / coding.unit;
    }
    rgba[ALPHA] = has_alpha(layout) ? values[layout->channels - 1] : (struct affine){.bias = 1};
    if (layout->planes > 1) {
        rgba[RED] = combine(1, values[0], 2 * (1 - red), values[2]);
        rgba[BLUE] = combine(1, values[0], 2 * (1 - blue), values[1]);
        rgba[GREEN] = combine(1 / (1 - red - blue), values[0], -1 / (1 - red - blue),
                              combine(red, rgba[RED], blue, rgba[BLUE]));
        return;
    }
    for (unsigned i = RED; i <= BLUE; i++)
        rgba[i] = values[layout->channels < 3 ? 0 : layout->is_bgr ? BLUE - i : i];
}

static void encode(const struct pixel_layout *layout, const struct affine rgba[4],
                   struct affine stored[RECOLOR_COMPONENTS])
{
    double red = layout->red_weight;
    double blue = layout->blue_weight;

    if (layout->channels >= 3) {
        for (unsigned i = RED; i <= BLUE; i++)
            stored[i] = rgba[layout->is_bgr ? BLUE - i : i];
    } else {
        stored[0] =
            combine(1 - red - blue, rgba[GREEN], 1, combine(red, rgba[RED], blue, rgba[BLUE]));
    }
    if (layout->planes > 1) {
        stored[1] = combine(0.5 / (1 - blue), rgba[BLUE], -0.5 / (1 - blue), stored[0]);
        stored[2] = combine(0.5 / (1 - red), rgba[RED], -0.5 / (1 - red), stored[0]);
    }
    if (has_alpha(layout))
        stored[layout->channels - 1] = rgba[ALPHA];
    for (unsigned i = 0; i < component_count(layout); i++) {
        struct coding coding = coding_of(layout, i);

        stored[i] = combine(coding.unit, stored[i], coding.zero, (struct affine){.bias = 1});
    }
}

static void add_term(struct sum *sum, unsigned source, double weight, double fixed_one)
{
    sum->sources[sum->terms] = source;
    sum->weights[sum->terms] = (float)weight;
    sum->fixed_weights[sum->terms++] = (int16_t)lrint(fmin(weight * fixed_one, INT16_MAX));
}

static struct sum make_mix(const struct conversion *conversion, const struct affine *affine)
{
    struct sum mix = {.bias = fabs(affine->bias) > NEGLIGIBLE ? (float)affine->bias : 0};
    double step = conversion->fixed_point ? ldexp(1, (int)conversion->in.depth - 8) : 0;
    double centred = affine->bias - FIXED_CENTRE + 0.5;

    for (unsigned i = 0; i < RECOLOR_COMPONENTS; i++) {
        if (fabs(affine->weights[i]) > NEGLIGIBLE)
            add_term(&mix, i, affine->weights[i], 0x1p13 * step);
        centred += FIXED_CENTRE * step * affine->weights[i];
    }
    if (conversion->fixed_point)
        mix.fixed_bias = (int16_t)lrint(ldexp(centred, FIXED_FRACTION));
    return mix;
}

/* From weights in quarters. */
static struct sum make_blend(unsigned before, unsigned own, unsigned after)
{
    const unsigned quarters[] = {before, own, after};
    struct sum blend = {0};

    for (unsigned i = 0; i < COUNT_OF(quarters); i++) {
        if (quarters[i] > 0)
            add_term(&blend, i, quarters[i] / 4.0, 0x1p15);
    }
    return blend;
}

/* A grid along one axis. */
struct spacing {
    unsigned shift;
    bool cosited;
};

static struct stencil make_stencil(struct spacing from, struct spacing to, bool nearest)
{
    struct stencil stencil = {.up = from.shift > to.shift, .down = to.shift > from.shift};
    struct sum even = make_blend(0, 4, 0);
    struct sum odd = even;

    if (stencil.down) {
        even = odd = to.cosited && !nearest ? make_blend(1, 2, 1) : make_blend(0, 2, 2);
    } else if (stencil.up && !nearest) {
        even = from.cosited ? even : make_blend(1, 3, 0);
        odd = from.cosited ? make_blend(0, 2, 2) : make_blend(0, 3, 1);
    } else if (from.shift > 0 && from.cosited != to.cosited && !nearest) {
        even = odd = to.cosited ? make_blend(1, 3, 0) : make_blend(0, 3, 1);
    }
    stencil.sums[0] = even;
    stencil.sums[1] = odd;
    return stencil;
}

static struct grid grid_of(const struct recolor_problem *problem, const struct pixel_layout *layout,
                           unsigned grid)
{
    return (struct grid){size_div_up(problem->width, 1U << grid * layout->shift_x),
                         size_div_up(problem->height, 1U << grid * layout->shift_y)};
}

static void find_stencils(struct conversion *conversion)
{
    const struct recolor_problem *problem = &conversion->problem;
    const struct pixel_layout *in = &conversion->in;
    const struct pixel_layout *out = &problem->out;

    for (unsigned to = 0; to < 2; to++) {
        conversion->in_grids[to] = grid_of(problem, in, to);
        conversion->out_grids[to] = grid_of(problem, out, to);
        for (unsigned from = 0; from < 2; from++) {
            conversion->across[to][from] = make_stencil(
                (struct spacing){from * in->shift_x, in->cosited_x},
                (struct spacing){to * out->shift_x, out->cosited_x}, problem->nearest_chroma);
            conversion->down[to][from] = make_stencil(
                (struct spacing){from * in->shift_y, in->cosited_y},
                (struct spacing){to * out->shift_y, out->cosited_y}, problem->nearest_chroma);
        }
    }
}

void conversion_init(struct conversion *conversion, const struct recolor_problem *problem)
{
    static const struct pixel_layout painted = {
        .dtype = DTYPE_U8, .depth = 8, .planes = 1, .channels = 4};
    struct affine rgba[4];
    struct affine stored[RECOLOR_COMPONENTS] = {0};

    *conversion = (struct conversion){
        .problem = *problem,
        .in = problem->colormap ? painted : problem->in,
        .components = component_count(&problem->out),
    };
    if (dtype_is_float(conversion->in.dtype))
        conversion->in.dtype = DTYPE_F32;
    conversion->fixed_point =
        problem->out.dtype == DTYPE_U8 &&
        (conversion->in.dtype == DTYPE_U8 ||
         (conversion->in.planes == 3 && conversion->in.depth <= FIXED_DEEPEST));
    find_stencils(conversion);
    decode(&conversion->in, rgba);
    encode(&problem->out, rgba, stored);
    for (unsigned i = 0; i < conversion->components; i++)
        conversion->mixes[i] = make_mix(conversion, &stored[i]);
}

struct span recolor_reach(const struct recolor_problem *problem, unsigned plane, struct span rows)
{
    unsigned shift = plane > 0 ? problem->in.shift_y : 0;
    size_t first = rows.first >> shift;
    size_t end = ((rows.first + rows.count - 1) >> shift) + 2;

    first -= first > 0;
    return (struct span){first, size_min(end, size_div_up(problem->height, 1U << shift)) - first};
}
