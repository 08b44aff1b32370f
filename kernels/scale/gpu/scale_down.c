#include "kernels/scale/gpu/scale_sums.h"

/* `position` and `step` count fours of samples. */
FUNCTION quad scale_sum_down(scale_arguments job, region from, region weights, scale_terms terms,
                             uint position, uint step, quad totals)
{
    uint bits = job.rows.bits;

    for (uint start = 0U; start < terms.count; start += SCALE_CHAIN) {
        uint end = uint_min(start + SCALE_CHAIN, terms.count);
        quad chain = quad_of(0U, 0U, 0U, 0U);

        for (uint k = start; k < end; k++) {
            uint weight = load_word(weights, terms.weight_index + k * job.weight_stride);
            quad four = samples_load(from, scale_bits_between(job.rows), position + k * step);

            chain.x = scale_add_term(bits, chain.x, weight, four.x);
            chain.y = scale_add_term(bits, chain.y, weight, four.y);
            chain.z = scale_add_term(bits, chain.z, weight, four.z);
            chain.w = scale_add_term(bits, chain.w, weight, four.w);
        }
        totals.x = scale_add_chain(bits, totals.x, chain.x);
        totals.y = scale_add_chain(bits, totals.y, chain.y);
        totals.z = scale_add_chain(bits, totals.z, chain.z);
        totals.w = scale_add_chain(bits, totals.w, chain.w);
    }
    return totals;
}

/* As byte_unpremultiplied and real_unpremultiplied. GLSL does not promise what a division by an
 * infinity gives, so that is worked out from the bits. */
FUNCTION uint scale_unpremultiplied(uint bits, uint value, uint alpha)
{
    if (bits == 8U)
        return uint_min(value * 255U / (alpha == 0U ? 255U : alpha), 255U);
    if (alpha > 0U && alpha < SAMPLE_INFINITE)
        return float_bits(float_from_bits(value) / float_from_bits(alpha));
    return float_is_finite(float_from_bits(value)) ? value & SAMPLE_SIGN : SAMPLE_NAN;
}

/* With alpha, four samples are one pixel or two. */
FUNCTION quad scale_without_alpha(scale_rows rows, quad four)
{
    four.x = scale_unpremultiplied(rows.bits, four.x, rows.channels == 2U ? four.y : four.w);
    if (rows.channels == 4U)
        four.y = scale_unpremultiplied(rows.bits, four.y, four.w);
    four.z = scale_unpremultiplied(rows.bits, four.z, four.w);
    return four;
}

FUNCTION uint scale_stored(scale_arguments job, uint value)
{
    if (job.rows.bits == 8U)
        return value;
    return sample_stored(job.rows.bits, job.largest, float_from_bits(value));
}

KERNEL(scale_down, scale_arguments)
{
    uint threads = scale_threads_a_row(arguments.rows);
    scale_terms terms = scale_terms_of(arguments, REGION(2), index / threads);
    quad four = scale_sum_down(arguments, REGION(0), REGION(3), terms,
                               terms.input_index * threads + index % threads, threads,
                               scale_resume(arguments, REGION(4), index));

    if (arguments.is_last == 0U) {
        store_quad(REGION(4), index, four);
        return;
    }
    four = scale_round_all(arguments, four);
    if (arguments.has_alpha != 0U)
        four = scale_without_alpha(arguments.rows, four);
    samples_store(REGION(1), arguments.rows.bits, index,
                  quad_of(scale_stored(arguments, four.x), scale_stored(arguments, four.y),
                          scale_stored(arguments, four.z), scale_stored(arguments, four.w)));
}
