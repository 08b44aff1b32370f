/* Conversion between pixel formats, and the definition of its result.
 *
 * An image has up to four components, numbered in the order in which they are stored, on up to two
 * grids: that of the pixels, and that of YUV's chroma. Every output sample is made in the same way.
 * The input components that it needs are resampled to its place, down and then across, and then
 * mixed. So chroma that only changes depth or matrix never passes through full size.
 *
 * From 8 bits, or YUV of up to 12, to 8 bits the arithmetic is in 16-bit fixed point, and otherwise
 * in f32 with no term fused. So every ISA gives the same bits. */
#ifndef KERNELS_COLOR_RECOLOR_H
#define KERNELS_COLOR_RECOLOR_H

#include "kernels/color/colormap.h"
#include "kernels/common/span.h"

enum {
    RECOLOR_PLANES = 3,
    RECOLOR_COMPONENTS = 4,
    RECOLOR_TERMS = 3
};

struct pixel_layout {
    enum dtype dtype;
    unsigned depth;    /* bits in use; floats have 0, and go from 0 to 1 */
    unsigned planes;   /* 1 is packed; 2 is luma, then Cb and Cr interleaved; 3 is Y, Cb, Cr */
    unsigned channels; /* of the first plane: grey, grey and alpha, RGB or RGBA */
    bool is_bgr;
    bool limited; /* the range of YUV or grey */

    /* For YUV. */
    bool cosited_x; /* chroma lies on the first of its luma samples, not between them */
    bool cosited_y;
    unsigned shift_x;
    unsigned shift_y;
    double red_weight; /* in luma, and in grey that is made of RGB */
    double blue_weight;
};

struct recolor_problem {
    size_t width;
    size_t height;
    struct pixel_layout in;  /* u8, u16 or any float */
    struct pixel_layout out; /* u8, u16 or f32 */
    bool nearest_chroma;
    enum colormap colormap; /* if set, `in` is one channel of any type, which this makes RGBA */
};

struct recolor_job {
    const void *in[RECOLOR_PLANES]; /* whole planes */
    void *out[RECOLOR_PLANES];      /* each at the job's first row */
    struct span rows;               /* of pixels, and whole rows of the output's chroma */
    struct limits limits;           /* for the colour map */
    size_t top; /* if a packed input is not whole: the row with which it begins */
};

/* The rows of an input plane that a job may read. */
struct span recolor_reach(const struct recolor_problem *problem, unsigned plane, struct span rows);

/* bias + the sum of weight * source, in that order. A fixed-point term is fixed_product's. */
struct sum {
    unsigned terms;
    unsigned sources[RECOLOR_TERMS];
    float weights[RECOLOR_TERMS];
    float bias;
    int16_t fixed_weights[RECOLOR_TERMS];
    int16_t fixed_bias;
};

/* Resampling along one axis. Output i is sums[i % 2] of the inputs around (i << down) >> up: source
 * 0 is the one before that, and 2 the one after. Beyond the edges the last input repeats. */
struct stencil {
    unsigned up;
    unsigned down;
    struct sum sums[2];
};

struct grid {
    size_t width;
    size_t height;
};

struct conversion {
    struct recolor_problem problem;
    struct pixel_layout in; /* after any colour map, and with floats as f32 */
    bool fixed_point;
    unsigned components; /* of the output */
    struct grid in_grids[2];
    struct grid out_grids[2];
    struct stencil across[2][2]; /* [output grid][input grid] */
    struct stencil down[2][2];
    struct sum mixes[RECOLOR_COMPONENTS]; /* the sources are the input's components */
};

void conversion_init(struct conversion *conversion, const struct recolor_problem *problem);

/* Where a component is stored. */
struct place {
    unsigned plane;
    unsigned channel;
    unsigned channels; /* of that plane */
    unsigned grid;
};

static inline struct place place_of(const struct pixel_layout *layout, unsigned component)
{
    if (layout->planes == 1 || component == 0)
        return (struct place){0, component, layout->channels, 0};
    return layout->planes == 2 ? (struct place){1, component - 1, 2, 1}
                               : (struct place){component, 0, 1, 1};
}

/* The input that a stencil's term takes for this output, among `inputs`. */
static inline size_t stencil_input(const struct stencil *stencil, size_t output, unsigned term,
                                   size_t inputs)
{
    size_t after =
        (output << stencil->down >> stencil->up) + stencil->sums[output % 2].sources[term];

    return after == 0 ? 0 : after > inputs ? inputs - 1 : after - 1;
}

/* A sum of one whole term, which is taken as it is. */
static inline bool stencil_copies(const struct sum *sum)
{
    return sum->terms == 1;
}

/* Fixed point: a sample is centred on 0 and fills 16 bits. Stencils keep that scale. Mixes have
 * quarter weights, which leaves room for sums out of range and 6 bits of fraction. */
enum {
    FIXED_CENTRE = 128,
    FIXED_FRACTION = 6,
    FIXED_DEEPEST = 12 /* bits of input, which stencils then add up exactly */
};

static inline int16_t fixed_from_sample(uint16_t sample, unsigned depth)
{
    uint16_t largest = (uint16_t)((1U << depth) - 1);
    uint16_t unit = (uint16_t)(1U << (16 - depth));

    return (int16_t)((uint16_t)((sample < largest ? sample : largest) * unit) + INT16_MIN);
}

/* value * weight / 32768, rounded. */
static inline int16_t fixed_product(int16_t value, int16_t weight)
{
    return (int16_t)((((value * weight) >> 14) + 1) >> 1);
}

static inline uint8_t byte_from_fixed(int16_t mixed)
{
    int16_t value = (int16_t)((mixed >> FIXED_FRACTION) + FIXED_CENTRE);

    value = (int16_t)(value > 0 ? value : 0);
    return (uint8_t)(value < UINT8_MAX ? value : UINT8_MAX);
}

/* The definition, one sample at a time. */
void recolor_reference(const struct conversion *conversion, const struct recolor_job *job);

#endif
