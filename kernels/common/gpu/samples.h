/* Samples of images, for kernels. Their type is given as its width in bits: 8, 16, or 32 for
 * f32. */
#ifndef KERNELS_COMMON_GPU_SAMPLES_H
#define KERNELS_COMMON_GPU_SAMPLES_H

#include "kernels/common/gpu/dialect.h"

#define SAMPLE_SIGN 0x80000000U
#define SAMPLE_INFINITE 0x7f800000U
#define SAMPLE_NAN 0x7fc00000U

/* There are 2 to this many in a word. */
FUNCTION uint samples_shift(uint bits)
{
    return 2U - bits / 16U;
}

/* As it is stored. */
FUNCTION uint sample_load(region from, uint bits, uint index)
{
    return load_word(from, index >> samples_shift(bits)) >> (index * bits & 31U) &
           0xffffffffU >> (32U - bits);
}

FUNCTION float sample_value(uint bits, uint stored)
{
    return bits == 32U ? float_from_bits(stored) : to_float(stored);
}

FUNCTION bool sample_is_nan(float value)
{
    return (float_bits(value) & ~SAMPLE_SIGN) > SAMPLE_INFINITE;
}

/* These two are real_canonical and quantize of kernels/common/quantize.h. */
FUNCTION uint sample_canonical(float value)
{
    return sample_is_nan(value) ? SAMPLE_NAN : float_bits(value);
}

FUNCTION uint sample_stored(uint bits, uint largest, float value)
{
    UNFUSED float raised = value + 0.5F;

    if (bits == 32U)
        return sample_canonical(value);
    if (sample_is_nan(value) || raised < 1.0F)
        return 0U;
    return raised < to_float(largest) ? to_uint(raised) : largest;
}

/* Rounded twice, as on the processor. These kernels are limited by the bus, not by their
 * arithmetic. */
FUNCTION float sample_add_product(float sum, float weight, float value)
{
    UNFUSED float result = sum + weight * value;

    return result;
}

FUNCTION quad quad_of(uint x, uint y, uint z, uint w)
{
    quad result;

    result.x = x;
    result.y = y;
    result.z = z;
    result.w = w;
    return result;
}

/* An array that is indexed by a variable would not stay in registers. */
FUNCTION uint quad_at(quad of, uint index)
{
    return index == 0U ? of.x : index == 1U ? of.y : index == 2U ? of.z : of.w;
}

FUNCTION quad quad_with(quad of, uint index, uint word)
{
    return quad_of(index == 0U ? word : of.x, index == 1U ? word : of.y, index == 2U ? word : of.z,
                   index == 3U ? word : of.w);
}

/* Four neighbours as they are stored, where `index` counts fours. */
FUNCTION quad samples_load(region from, uint bits, uint index)
{
    if (bits == 32U)
        return load_quad(from, index);
    if (bits == 16U) {
        uint low = load_word(from, 2U * index);
        uint high = load_word(from, 2U * index + 1U);

        return quad_of(low & 0xffffU, low >> 16U, high & 0xffffU, high >> 16U);
    }

    uint word = load_word(from, index);
    return quad_of(word & 0xffU, word >> 8U & 0xffU, word >> 16U & 0xffU, word >> 24U);
}

FUNCTION void samples_store(region to, uint bits, uint index, quad four)
{
    if (bits == 32U) {
        store_quad(to, index, four);
    } else if (bits == 16U) {
        store_word(to, 2U * index, four.x | four.y << 16U);
        store_word(to, 2U * index + 1U, four.z | four.w << 16U);
    } else {
        store_word(to, index, four.x | four.y << 8U | four.z << 16U | four.w << 24U);
    }
}

#endif
