/* Reordering, adding and dropping channels of 8 bits, for AVX2 and NEON. */
#ifndef KERNELS_COLOR_RECOLOR_REORDER_H
#define KERNELS_COLOR_RECOLOR_REORDER_H

#include "kernels/color/recolor_simd.h"

typedef int8_t signed_bytes __attribute__((vector_size(sizeof(simd_vector))));

/* As many pixels at a time as fit a v128. Each store overwrites the end of the one before. */
static void reorder(const struct conversion *conversion, uint8_t *out, const uint8_t *in)
{
    size_t from = conversion->in.channels;
    size_t to = conversion->problem.out.channels;
    size_t step = V128_SIZE / (from > to ? from : to);
    size_t reach = V128_SIZE / (from < to ? from : to) + 1;
    size_t width = conversion->problem.width;
    int8_t sources[V128_SIZE] = {0};
    size_t x = 0;

    for (size_t pixel = 0; pixel < step; pixel++) {
        for (size_t channel = 0; channel < to; channel++) {
            const struct sum *mix = &conversion->mixes[channel];

            sources[pixel * to + channel] =
                (int8_t)(mix->terms ? (int)(pixel * from + mix->sources[0]) : -1);
        }
    }

    const simd_vector order = broadcast_v128(sources);
    const simd_vector opaque = (simd_vector)((signed_bytes)order < 0);
    for (; x + reach <= width; x += step) {
        simd_vector pixels = SIMD(shuffle_epi8)(broadcast_v128(in + x * from), order) | opaque;

        memcpy(out + x * to, &pixels, V128_SIZE);
    }
    for (; x < width; x++) {
        for (size_t channel = 0; channel < to; channel++)
            out[x * to + channel] =
                sources[channel] < 0 ? UINT8_MAX : in[x * from + (size_t)sources[channel]];
    }
}

#endif
