/* Values and weights are words: integers in fixed point, and otherwise the bits of floats. No bits
 * set is zero in either. */
#include "kernels/color/gpu/color_mix.h"

#include "kernels/common/gpu/samples.h"

/* As fixed_product. */
FUNCTION uint color_add_term(uint fixed_depth, uint sum, uint weight, uint value)
{
    if (fixed_depth > 0U)
        return sum + to_uint(((to_int(value) * to_int(weight) >> 14) + 1) >> 1);
    return float_bits(
        sample_add_product(float_from_bits(sum), float_from_bits(weight), float_from_bits(value)));
}

/* A whole weight gives the value as it is, so a copy needs no case of its own. */
FUNCTION quad color_blend(uint fixed_depth, quad sums, uint blend, quad values)
{
    uint quarters = blend & 15U;
    uint weight = fixed_depth > 0U ? quarters << 13U : float_bits(to_float(quarters) * 0.25F);

    return quad_of(color_add_term(fixed_depth, sums.x, weight, values.x),
                   color_add_term(fixed_depth, sums.y, weight, values.y),
                   color_add_term(fixed_depth, sums.z, weight, values.z),
                   color_add_term(fixed_depth, sums.w, weight, values.w));
}

/* As fixed_from_sample. */
FUNCTION uint color_value(color_mix_arguments job, region from, uint place)
{
    uint stored = sample_load(from, job.in_bits, place);

    if (job.fixed_depth == 0U)
        return float_bits(sample_value(job.in_bits, stored));
    return (uint_min(stored, (1U << job.fixed_depth) - 1U) << (16U - job.fixed_depth)) - 0x8000U;
}

FUNCTION quad color_fetch(color_mix_arguments job, color_grid grid, region from, uint x, uint y)
{
    uint width = grid.across.last + 1U;
    uint place = (y * width + x) * (grid.is_planar != 0U ? 1U : grid.components);
    uint step = grid.is_planar != 0U ? width * (grid.down.last + 1U) : 1U;
    quad values = quad_of(color_value(job, from, place), 0U, 0U, 0U);

    if (grid.components > 1U)
        values.y = color_value(job, from, place + step);
    if (grid.components > 2U)
        values.z = color_value(job, from, place + 2U * step);
    if (grid.components > 3U)
        values.w = color_value(job, from, place + 3U * step);
    return values;
}

/* The terms that are left of one output's sum. */
STRUCT(color_terms)
{
    int next; /* input, which may lie outside */
    uint blend;
};

FUNCTION color_terms color_terms_of(color_stencil stencil, uint place)
{
    uint halves = stencil.start + place * stencil.step;
    uint blend = stencil.blends >> (halves & 1U) * 16U & 0xffffU;
    color_terms terms;

    terms.next = to_int(halves / 2U + (blend & 15U)) - 1;
    terms.blend = blend >> 4U;
    return terms;
}

FUNCTION uint color_input(color_stencil stencil, color_terms terms)
{
    return to_uint(int_clamp(terms.next, 0, to_int(stencil.last)));
}

FUNCTION quad color_resample(color_mix_arguments job, color_grid grid, region from, uint x, uint y)
{
    quad row = quad_of(0U, 0U, 0U, 0U);

    if (grid.components == 0U)
        return row;
    for (color_terms across = color_terms_of(grid.across, x); across.blend != 0U; across.next++) {
        quad column = quad_of(0U, 0U, 0U, 0U);

        for (color_terms down = color_terms_of(grid.down, y); down.blend != 0U; down.next++) {
            quad values = color_fetch(job, grid, from, color_input(grid.across, across),
                                      color_input(grid.down, down));

            column = color_blend(job.fixed_depth, column, down.blend, values);
            down.blend >>= 4U;
        }
        row = color_blend(job.fixed_depth, row, across.blend, column);
        across.blend >>= 4U;
    }
    return row;
}

/* An unused component must not contribute its NaN. */
FUNCTION uint color_add_component(uint fixed_depth, uint sum, uint weight, uint value)
{
    return weight == 0U ? sum : color_add_term(fixed_depth, sum, weight, value);
}

FUNCTION uint color_channel(color_mix_arguments job, region mixes, uint channel, quad pixel)
{
    uint at = job.mixes + channel * COLOR_MIX_WORDS;
    uint sum = load_word(mixes, at + COLOR_COMPONENTS);

    sum = color_add_component(job.fixed_depth, sum, load_word(mixes, at), pixel.x);
    sum = color_add_component(job.fixed_depth, sum, load_word(mixes, at + 1U), pixel.y);
    sum = color_add_component(job.fixed_depth, sum, load_word(mixes, at + 2U), pixel.z);
    sum = color_add_component(job.fixed_depth, sum, load_word(mixes, at + 3U), pixel.w);
    if (job.fixed_depth == 0U)
        return sample_stored(job.out_bits, job.largest, float_from_bits(sum));
    return to_uint(int_clamp((to_int(sum) >> COLOR_FIXED_FRACTION) + COLOR_FIXED_CENTRE, 0, 255));
}

KERNEL(color_mix, color_mix_arguments)
{
    uint first = index << samples_shift(arguments.out_bits);
    uint end = uint_min((index + 1U) << samples_shift(arguments.out_bits), arguments.pixels);
    uint x = first % arguments.width;
    uint y = first / arguments.width;
    uint place = index * arguments.channels;
    uint word = 0U;
    uint filled = 0U;

    for (uint i = first; i < end; i++) {
        quad pixel = color_resample(arguments, arguments.grids[0], REGION(0), x, y);

        if (arguments.grids[1].components > 0U) {
            quad chroma = color_resample(arguments, arguments.grids[1], REGION(1), x, y);

            pixel = quad_of(pixel.x, chroma.x, chroma.y, 0U);
        }
        for (uint channel = 0U; channel < arguments.channels; channel++) {
            word |= color_channel(arguments, REGION(3), channel, pixel) << filled;
            filled = (filled + arguments.out_bits) % 32U;
            if (filled == 0U) {
                store_word(REGION(2), place, word);
                place++;
                word = 0U;
            }
        }
        x = x + 1U < arguments.width ? x + 1U : 0U;
        y += x == 0U ? 1U : 0U;
    }
    if (filled != 0U)
        store_word(REGION(2), place, word);
}
