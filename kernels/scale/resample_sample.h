/* The steps of resampling that concern one sample, shared by the definition and the kernels. */
#ifndef KERNELS_SCALE_RESAMPLE_SAMPLE_H
#define KERNELS_SCALE_RESAMPLE_SAMPLE_H

#include <math.h>
#include <stdint.h>

/* value * alpha / 255, rounded. */
static inline uint32_t byte_premultiplied(uint32_t value, uint32_t alpha)
{
    uint32_t product = value * alpha + 128;

    return (product + (product >> 8)) >> 8;
}

/* value * 255 / alpha, rounded down as Pillow does. The float quotient is never so near a whole
 * number below 256 that it rounds up to it. */
static inline uint32_t byte_unpremultiplied(uint32_t value, uint32_t alpha)
{
    int32_t divisor = (int32_t)alpha + 255 * (alpha == 0);
    int32_t quotient = (int32_t)((float)(int32_t)value * 255 / (float)divisor);

    return (uint32_t)(quotient < UINT8_MAX ? quotient : UINT8_MAX);
}

/* A sum of samples times weights of `shift` bits. */
static inline uint8_t byte_from_sum(int32_t sum, unsigned shift)
{
    int32_t value = (sum + (1 << shift >> 1)) >> shift;

    value = value > 0 ? value : 0;
    return (uint8_t)(value < UINT8_MAX ? value : UINT8_MAX);
}

/* A fully transparent pixel becomes black. */
static inline float real_unpremultiplied(float value, float alpha)
{
    return value / (alpha > 0 ? alpha : INFINITY);
}

#endif
