/* What both passes of scaling do. Sums, weights and samples are words: integers for u8, and the
 * bits of floats otherwise. No bits set is zero in either. */
#ifndef KERNELS_SCALE_GPU_SCALE_SUMS_H
#define KERNELS_SCALE_GPU_SCALE_SUMS_H

#include "kernels/common/gpu/samples.h"
#include "kernels/scale/gpu/scale.h"

FUNCTION uint scale_threads_a_row(scale_rows rows)
{
    return (rows.out_width * rows.channels + SCALE_SAMPLES - 1U) / SCALE_SAMPLES;
}

FUNCTION uint scale_bits_between(scale_rows rows)
{
    return rows.bits == 8U ? 8U : 32U;
}

/* Those that an output has in this launch. */
STRUCT(scale_terms)
{
    uint input_index; /* of the first, in the region */
    uint weight_index;
    uint count;
};

FUNCTION scale_terms scale_terms_of(scale_arguments job, region spans, uint position)
{
    uint count = load_word(spans, job.counts + position);
    scale_terms terms;

    terms.input_index = load_word(spans, job.firsts + position) + job.first_term - job.first_input;
    terms.weight_index = job.weights + position;
    terms.count = uint_min(count - uint_min(count, job.first_term), job.terms);
    return terms;
}

FUNCTION uint scale_add_term(uint bits, uint sum, uint weight, uint value)
{
    if (bits == 8U)
        return sum + weight * value;
    return float_bits(
        sample_add_product(float_from_bits(sum), float_from_bits(weight), float_from_bits(value)));
}

FUNCTION uint scale_add_chain(uint bits, uint total, uint chain)
{
    UNFUSED float sum = float_from_bits(total) + float_from_bits(chain);

    return bits == 8U ? total + chain : float_bits(sum);
}

FUNCTION quad scale_resume(scale_arguments job, region sums, uint index)
{
    if (job.first_term > 0U)
        return load_quad(sums, index);
    return quad_of(0U, 0U, 0U, 0U);
}

FUNCTION uint scale_round(scale_arguments job, uint sum)
{
    uint raised = sum + (1U << job.shift >> 1U);

    if (job.rows.bits != 8U)
        return sum;
    return to_int(raised) < 0 ? 0U : uint_min(raised >> job.shift, 255U);
}

/* Finished sums as the samples that lie between the passes. */
FUNCTION quad scale_round_all(scale_arguments job, quad sums)
{
    return quad_of(scale_round(job, sums.x), scale_round(job, sums.y), scale_round(job, sums.z),
                   scale_round(job, sums.w));
}

#endif
