/* One plane of a tile of kernels/color/recolor.h's result. A thread makes as many pixels as a word
 * has samples, which are whole words. Rows are packed.
 *
 * Regions: the input's first plane, its chroma, the output, and the mixes. Those are
 * COLOR_MIX_WORDS for each channel: a weight for each component of the input, 0 if that is unused,
 * and a bias. They are i32 in fixed point, and else f32. */
#ifndef KERNELS_COLOR_GPU_COLOR_MIX_H
#define KERNELS_COLOR_GPU_COLOR_MIX_H

#include "kernels/common/gpu/dialect.h"

#define COLOR_COMPONENTS 4U
#define COLOR_MIX_WORDS 5U
#define COLOR_FIXED_CENTRE 128
#define COLOR_FIXED_FRACTION 6

/* Output i is made of the inputs around (start + i * step) / 2. The remainder picks the low or the
 * high half of `blends`. Its first four bits are the first source of a struct stencil's sum, and
 * each further four are a weight, in quarters. */
STRUCT(color_stencil)
{
    uint start;
    uint step;
    uint last; /* input of the tile, which repeats beyond it as the first does */
    uint blends;
};

STRUCT(color_grid)
{
    color_stencil across;
    color_stencil down;
    uint components; /* 0 if none is used */
    uint is_planar;
};

STRUCT(color_mix_arguments)
{
    color_grid grids[2];
    uint in_bits;     /* 8, 16, or 32 for f32 */
    uint fixed_depth; /* of the input; 0 for arithmetic in floats */
    uint out_bits;
    uint largest;
    uint channels;
    uint width;
    uint pixels;
    uint mixes; /* where the first channel has its words */
};

#endif
