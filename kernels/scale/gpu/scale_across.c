#include "kernels/scale/gpu/scale_sums.h"

/* A sample times its alpha, which is `to_alpha` positions on, if that is not 0. */
FUNCTION uint scale_premultiplied(region from, uint bits, uint position, uint to_alpha)
{
    uint value = sample_load(from, bits, position);

    if (to_alpha == 0U)
        return bits == 16U ? float_bits(to_float(value)) : value;

    uint alpha = sample_load(from, bits, position + to_alpha);
    if (bits == 8U) {
        uint raised = value * alpha + 128U;

        return (raised + (raised >> 8U)) >> 8U;
    }

    UNFUSED float product = sample_value(bits, value) * sample_value(bits, alpha);
    return float_bits(product);
}

FUNCTION uint scale_sum_across(scale_arguments job, region from, region weights, scale_terms terms,
                               uint row, uint channel, uint total)
{
    uint bits = job.rows.bits;
    uint to_alpha = job.has_alpha != 0U ? job.rows.channels - 1U - channel : 0U;
    uint position = (row * job.rows.in_width + terms.input_index) * job.rows.channels + channel;

    for (uint start = 0U; start < terms.count; start += SCALE_CHAIN) {
        uint end = uint_min(start + SCALE_CHAIN, terms.count);
        uint chain = 0U;

        for (uint k = start; k < end; k++) {
            uint weight = load_word(weights, terms.weight_index + k * job.weight_stride);
            uint value =
                scale_premultiplied(from, bits, position + k * job.rows.channels, to_alpha);

            chain = scale_add_term(bits, chain, weight, value);
        }
        total = scale_add_chain(bits, total, chain);
    }
    return total;
}

KERNEL(scale_across, scale_arguments)
{
    uint threads = scale_threads_a_row(arguments.rows);
    uint row = index / threads;
    uint column = index % threads * SCALE_SAMPLES / arguments.rows.channels;
    uint channel = index % threads * SCALE_SAMPLES % arguments.rows.channels;
    quad sums = scale_resume(arguments, REGION(4), index);

    for (uint i = 0U; i < SCALE_SAMPLES && column < arguments.rows.out_width; i++) {
        scale_terms terms = scale_terms_of(arguments, REGION(2), column);
        uint sum = scale_sum_across(arguments, REGION(0), REGION(3), terms, row, channel,
                                    quad_at(sums, i));

        sums = quad_with(sums, i, sum);
        channel = channel + 1U < arguments.rows.channels ? channel + 1U : 0U;
        column += channel == 0U ? 1U : 0U;
    }
    if (arguments.is_last == 0U)
        store_quad(REGION(4), index, sums);
    else
        samples_store(REGION(1), scale_bits_between(arguments.rows), index,
                      scale_round_all(arguments, sums));
}
