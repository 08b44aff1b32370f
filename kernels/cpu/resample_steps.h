/* The `load` and `store` kernels. They are plain loops, which each ISA's file includes so that the
 * compiler makes vector code of them for that ISA. */
#ifndef KERNELS_CPU_RESAMPLE_STEPS_H
#define KERNELS_CPU_RESAMPLE_STEPS_H

#include <string.h>

#include "kernels/cpu/quantize.h"
#include "kernels/cpu/resample_sample.h"
#include "kernels/cpu/resample_tiled.h"
#include "kernels/cpu/vector.h"

/* In these two, `channels` is 2 or 4 for pixels with alpha, and 1 for samples without. */
KERNEL_INLINE void load_pixels(enum dtype dtype, unsigned channels, void *restrict out,
                               const void *restrict in, size_t count)
{
    for (size_t i = 0; i < count * channels; i += channels) {
        size_t last = i + channels - 1;

        KERNEL_UNROLLED
        for (unsigned channel = 0; channel < channels; channel++) {
            size_t k = i + channel;
            bool weighed = channel + 1 < channels;

            if (dtype == DTYPE_U8) {
                const uint8_t *bytes = in;
                ((uint8_t *)out)[k] =
                    weighed ? byte_premultiplied(bytes[k], bytes[last]) : bytes[k];
            } else if (dtype == DTYPE_U16) {
                const uint16_t *words = in;
                ((float *)out)[k] = (float)words[k] * (weighed ? (float)words[last] : 1);
            } else {
                const float *reals = in;
                ((float *)out)[k] = weighed ? reals[k] * reals[last] : reals[k];
            }
        }
    }
}

KERNEL_INLINE void store_pixels(enum dtype dtype, unsigned channels, float largest,
                                void *restrict out, const void *restrict in, size_t count)
{
    for (size_t i = 0; i < count * channels; i += channels) {
        size_t last = i + channels - 1;

        KERNEL_UNROLLED
        for (unsigned channel = 0; channel < channels; channel++) {
            size_t k = i + channel;
            bool weighed = channel + 1 < channels;
            const uint8_t *bytes = in;
            const float *reals = in;

            if (dtype == DTYPE_U8) {
                ((uint8_t *)out)[k] =
                    weighed ? byte_unpremultiplied(bytes[k], bytes[last]) : bytes[k];
                continue;
            }

            float value = weighed ? real_unpremultiplied(reals[k], reals[last]) : reals[k];
            if (dtype == DTYPE_U16)
                ((uint16_t *)out)[k] = (uint16_t)quantize(value, largest);
            else
                ((float *)out)[k] = real_canonical(value);
        }
    }
}

KERNEL_INLINE void load_typed(enum dtype dtype, const struct resample_problem *problem,
                              void *restrict out, const void *restrict in, size_t count)
{
    if (!problem->has_alpha)
        load_pixels(dtype, 1, out, in, count * problem->channels);
    else if (problem->channels == 2)
        load_pixels(dtype, 2, out, in, count);
    else
        load_pixels(dtype, 4, out, in, count);
}

KERNEL_INLINE void store_typed(enum dtype dtype, const struct resample_problem *problem,
                               void *restrict out, const void *restrict in, size_t count)
{
    float largest = (float)problem->largest;

    if (!problem->has_alpha)
        store_pixels(dtype, 1, largest, out, in, count * problem->channels);
    else if (problem->channels == 2)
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

#endif
