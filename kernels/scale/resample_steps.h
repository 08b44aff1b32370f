/* The `load`, `store` and `halve` kernels. They are plain loops, which each ISA's file includes so
 * that the compiler makes vector code of them for that ISA. */
#ifndef KERNELS_SCALE_RESAMPLE_STEPS_H
#define KERNELS_SCALE_RESAMPLE_STEPS_H

#include <string.h>

#include "kernels/common/quantize.h"
#include "kernels/common/vector.h"
#include "kernels/scale/resample_sample.h"
#include "kernels/scale/resample_tiled.h"

/* Bytes with alpha. Each pixel is taken as one number, so that vectors need no shuffles. */
KERNEL_INLINE void premultiply_bytes(bool undo, unsigned channels, uint8_t *restrict out,
                                     const uint8_t *restrict in, size_t count)
{
    unsigned alpha_shift = 8 * (channels - 1);

    for (size_t x = 0; x < count; x++) {
        uint16_t narrow = 0;
        uint32_t wide = 0;

        memcpy(channels == 2 ? (void *)&narrow : &wide, in + x * channels, channels);
        uint32_t pixel = wide | narrow;
        uint32_t alpha = pixel >> alpha_shift;

        wide = alpha << alpha_shift;
        KERNEL_UNROLLED
        for (unsigned shift = 0; shift < alpha_shift; shift += 8) {
            uint32_t value = pixel >> shift & UINT8_MAX;

            wide |= (undo ? byte_unpremultiplied(value, alpha) : byte_premultiplied(value, alpha))
                    << shift;
        }
        narrow = (uint16_t)wide;
        memcpy(out + x * channels, channels == 2 ? (void *)&narrow : &wide, channels);
    }
}

KERNEL_INLINE void load_pixels(enum dtype dtype, unsigned channels, void *restrict out,
                               const void *restrict in, size_t count)
{
    const uint16_t *words = in;
    const float *reals = in;

    if (dtype == DTYPE_U8)
        premultiply_bytes(false, channels, out, in, count);
    for (size_t i = 0; dtype != DTYPE_U8 && i < count * channels; i += channels) {
        size_t last = i + channels - 1;
        float alpha = dtype == DTYPE_U16 ? (float)words[last] : reals[last];

        KERNEL_UNROLLED
        for (unsigned channel = 0; channel < channels; channel++) {
            float value = dtype == DTYPE_U16 ? (float)words[i + channel] : reals[i + channel];

            ((float *)out)[i + channel] = channel + 1 < channels ? value * alpha : value;
        }
    }
}

KERNEL_INLINE void store_pixels(enum dtype dtype, unsigned channels, float largest,
                                void *restrict out, const void *restrict in, size_t count)
{
    const float *reals = in;

    if (dtype == DTYPE_U8)
        premultiply_bytes(true, channels, out, in, count);
    for (size_t i = 0; dtype != DTYPE_U8 && i < count * channels; i += channels) {
        KERNEL_UNROLLED
        for (unsigned channel = 0; channel < channels; channel++) {
            float value = reals[i + channel];

            if (channel + 1 < channels)
                value = real_unpremultiplied(value, reals[i + channels - 1]);
            if (dtype == DTYPE_U16)
                ((uint16_t *)out)[i + channel] = (uint16_t)quantize(value, largest);
            else
                ((float *)out)[i + channel] = real_canonical(value);
        }
    }
}

KERNEL_INLINE void load_typed(enum dtype dtype, const struct resample_problem *problem,
                              void *restrict out, const void *restrict in, size_t count)
{
    if (problem->channels == 2)
        load_pixels(dtype, 2, out, in, count);
    else
        load_pixels(dtype, 4, out, in, count);
}

KERNEL_INLINE void store_typed(enum dtype dtype, const struct resample_problem *problem,
                               void *restrict out, const void *restrict in, size_t count)
{
    float largest = (float)problem->largest;

    if (problem->channels == 2)
        store_pixels(dtype, 2, largest, out, in, count);
    else
        store_pixels(dtype, 4, largest, out, in, count);
}

static void load_step(const struct resample_problem *problem, void *restrict out,
                      const void *restrict in, size_t count)
{
    if (problem->dtype == DTYPE_U8)
        load_typed(DTYPE_U8, problem, out, in, count);
    else if (problem->dtype == DTYPE_U16)
        load_typed(DTYPE_U16, problem, out, in, count);
    else
        load_typed(DTYPE_F32, problem, out, in, count);
}

static void store_step(const struct resample_problem *problem, void *restrict out,
                       const void *restrict in, size_t count)
{
    if (problem->dtype == DTYPE_U8)
        store_typed(DTYPE_U8, problem, out, in, count);
    else if (problem->dtype == DTYPE_U16)
        store_typed(DTYPE_U16, problem, out, in, count);
    else
        store_typed(DTYPE_F32, problem, out, in, count);
}

KERNEL_INLINE uint8_t mean_of(uint8_t a, uint8_t b)
{
    return (uint8_t)((a + b + 1) >> 1);
}

KERNEL_INLINE void halve_pixels(size_t channels, uint8_t *restrict out, const uint8_t *upper,
                                const uint8_t *lower, size_t count)
{
    for (size_t x = 0; x < count; x++) {
        KERNEL_UNROLLED
        for (size_t channel = 0; channel < channels; channel++) {
            size_t left = 2 * x * channels + channel;

            out[x * channels + channel] = mean_of(mean_of(upper[left], upper[left + channels]),
                                                  mean_of(lower[left], lower[left + channels]));
        }
    }
}

static void halve_step(const struct resample_problem *problem, uint8_t *restrict out,
                       const uint8_t *in)
{
    if (problem->channels == 1)
        halve_pixels(1, out, in, in + problem->x.inputs, problem->x.outputs);
    else
        halve_pixels(2, out, in, in + 2 * problem->x.inputs, problem->x.outputs);
}

#endif
