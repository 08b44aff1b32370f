/* The steps of resampling that concern one sample, shared by the definition and the kernels. */
#ifndef KERNELS_CPU_RESAMPLE_SAMPLE_H
#define KERNELS_CPU_RESAMPLE_SAMPLE_H

#include <stdint.h>

/* value * alpha / 255, rounded. */
static inline uint8_t byte_premultiplied(uint8_t value, uint8_t alpha)
{
    uint16_t product = (uint16_t)(value * alpha + 128);

    return (uint8_t)((uint16_t)(product + (product >> 8)) >> 8);
}

/* value * 255 / alpha, rounded down as Pillow does. The float quotient is never so near a whole
 * number below 256 that it rounds up to it. */
static inline uint8_t byte_unpremultiplied(uint8_t value, uint8_t alpha)
{
    int quotient = (int)((float)value * 255 / (float)(alpha > 0 ? alpha : 255));

    return (uint8_t)(quotient < UINT8_MAX ? quotient : UINT8_MAX);
}

/* A sum of samples times weights of `shift` bits. */
static inline uint8_t byte_from_sum(int32_t sum, unsigned shift)
{
    int32_t value = (sum + (1 << shift >> 1)) >> shift;

    value = value > 0 ? value : 0;
    return (uint8_t)(value < UINT8_MAX ? value : UINT8_MAX);
}

static inline float real_unpremultiplied(float value, float alpha)
{
    return alpha <= 0 ? 0 : value / alpha;
}

#endif
