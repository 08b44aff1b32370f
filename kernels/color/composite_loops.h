/* The loops of composite, for the compiler to vectorise. */
#ifndef KERNELS_COLOR_COMPOSITE_LOOPS_H
#define KERNELS_COLOR_COMPOSITE_LOOPS_H

#include <stdint.h>
#include <string.h>

#include "base/size.h"
#include "kernels/color/composite.h"
#include "kernels/common/quantize.h"
#include "kernels/common/vector.h"

/* Blends bytes 0 and 2 of a word at once. With h = x + 128, (h + h / 256) / 256 rounds x / 255. */
KERNEL_INLINE uint32_t blend_pair(uint32_t colors, uint32_t background, uint32_t alpha)
{
    const uint32_t mask = 0x00ff00ff;
    uint32_t sums =
        (colors & mask) * alpha + (background & mask) * (UINT8_MAX - alpha) + 0x00800080;

    return (sums + (sums >> 8 & mask)) >> 8 & mask;
}

/* As the bytes of a pixel. */
KERNEL_INLINE uint32_t pack_background(const float *background, size_t channels)
{
    uint32_t pixel = 0;

    for (size_t c = 0; c < channels - 1; c++)
        pixel |= (uint32_t)quantize(background[c] * UINT8_MAX, UINT8_MAX) << 8 * c;
    return pixel;
}

KERNEL_INLINE void composite_bytes(const float *background, size_t channels, uint8_t *out,
                                   const uint8_t *in, size_t count)
{
    uint32_t behind = pack_background(background, channels);

    KERNEL_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        uint32_t pixel = 0;

        memcpy(&pixel, in + i * channels, channels);
        uint32_t alpha = pixel >> 8 * (channels - 1);
        pixel = blend_pair(pixel, behind, alpha) | blend_pair(pixel >> 8, behind >> 8, alpha) << 8;
        memcpy(out + i * channels, &pixel, channels);
    }
}

KERNEL_INLINE void composite_reals(const float *restrict background, size_t channels, float *out,
                                   const float *in, size_t count)
{
    for (size_t i = 0; i < count; i++, in += channels, out += channels) {
        float alpha = in[channels - 1];

        /* What is hidden may be NaN, and what is opaque keeps its bits. */
        for (size_t c = 0; c < channels - 1; c++) {
            float blended = in[c] * alpha + background[c] * (1 - alpha);

            out[c] = alpha >= 1 ? in[c] : alpha > 0 ? blended : background[c];
        }
        out[channels - 1] = 1;
    }
}

static inline void composite_pixels(const float *background, enum dtype dtype, unsigned channels,
                                    void *out, const void *in, size_t count)
{
    if (dtype == DTYPE_U8 && channels == 2)
        composite_bytes(background, 2, out, in, count);
    else if (dtype == DTYPE_U8)
        composite_bytes(background, 4, out, in, count);
    else if (channels == 2)
        composite_reals(background, 2, out, in, count);
    else
        composite_reals(background, 4, out, in, count);
}

#endif
