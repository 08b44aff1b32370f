/* The two 16-bit floats. Narrowing rounds to nearest, ties to even, as hardware does. */
#ifndef KERNELS_COMMON_HALF_H
#define KERNELS_COMMON_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t float_bits(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_from_bits(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_from_bf16(uint16_t half)
{
    return float_from_bits((uint32_t)half << 16);
}

static inline uint16_t bf16_from_float(float value)
{
    uint32_t bits = float_bits(value);
    uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);

    return (uint16_t)((isnan(value) ? bits | 0x400000 : rounded) >> 16);
}

static inline float float_from_f16(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    uint32_t magnitude = half & 0x7fffU;

    if (magnitude >= 0x7c00) /* infinity, or a NaN, which is made quiet */
        return float_from_bits(sign | 0x7f800000 | magnitude << 13 |
                               (magnitude > 0x7c00 ? 0x400000U : 0));
    if (magnitude < 0x400) /* subnormal */
        return float_from_bits(sign | float_bits((float)magnitude * 0x1p-24F));
    return float_from_bits(sign | ((magnitude << 13) + ((127U - 15) << 23)));
}

static inline uint16_t f16_from_float(float value)
{
    uint32_t sign = float_bits(value) >> 16 & 0x8000;
    uint32_t magnitude = float_bits(value) & 0x7fffffff;

    if (isnan(value))
        return (uint16_t)(sign | 0x7e00 | (magnitude >> 13 & 0x3ff));
    if (fabsf(value) >= 65520.0F)
        return (uint16_t)(sign | 0x7c00);
    /* Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition rounds. */
    if (fabsf(value) < 0x1p-14F)
        return (uint16_t)(sign | (float_bits(fabsf(value) + 0.5F) - float_bits(0.5F)));
    magnitude += 0xfff + (magnitude >> 13 & 1);
    return (uint16_t)(sign | (magnitude - ((127U - 15) << 23)) >> 13);
}

/* Narrows so that a second rounding, to 16 bits, gives what a single one would: an inexact result
 * is the neighbour whose last bit is set. */
static inline float float_rounded_to_odd(double value)
{
    float nearest = (float)value;

    if ((double)nearest == value || isnan(value))
        return nearest;
    return float_from_bits((float_bits(nearest) - (fabs((double)nearest) > fabs(value))) | 1);
}

#endif
