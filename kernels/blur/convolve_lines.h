/* The kernel of convolve.h, for any type and ISA. Define CONVOLVE_NAME, CONVOLVE_REAL,
 * CONVOLVE_BITS (the integer of its size) and CONVOLVE_VECTOR_SIZE (in bytes), then include this.
 * It may be repeated. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernels/blur/convolve.h"
#include "kernels/common/vector.h"

#define CONVOLVE_JOIN_(a, b) a##b
#define CONVOLVE_JOIN(a, b) CONVOLVE_JOIN_(a, b)
#define CONVOLVE_BLOCK CONVOLVE_JOIN(CONVOLVE_NAME, _block)
#define CONVOLVE_LANES (CONVOLVE_VECTOR_SIZE / sizeof(CONVOLVE_REAL))

/* Eight sums at a time hide the latency of adding. */
#define CONVOLVE_MOST_VECTORS 8

KERNEL_INLINE void CONVOLVE_BLOCK(CONVOLVE_REAL *out, const struct convolution *convolution,
                                  size_t at, const size_t vectors)
{
    typedef CONVOLVE_REAL reals __attribute__((vector_size(CONVOLVE_VECTOR_SIZE)));
    typedef CONVOLVE_BITS bits __attribute__((vector_size(CONVOLVE_VECTOR_SIZE)));
    const double *weights = convolution->weights;
    const reals zeros = {0};
    reals sums[CONVOLVE_MOST_VECTORS];

    KERNEL_UNROLLED
    for (size_t i = 0; i < vectors; i++)
        sums[i] = zeros;
    for (size_t line = 0; line < convolution->line_count; line++) {
        const CONVOLVE_REAL *samples = (const CONVOLVE_REAL *)convolution->lines[line] + at;

        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            reals loaded;

            memcpy(&loaded, samples + i * CONVOLVE_LANES, sizeof loaded);
            sums[i] += (CONVOLVE_REAL)weights[line] * loaded;
        }
    }

    const CONVOLVE_REAL scale = (CONVOLVE_REAL)convolution->scale;
    KERNEL_UNROLLED
    for (size_t i = 0; i < vectors; i++) {
        reals scaled = sums[i] * scale;
        bits is_number = scaled <= (CONVOLVE_REAL)INFINITY;
        bits result =
            ((bits)scaled & is_number) | ((bits)(zeros + (CONVOLVE_REAL)NAN) & ~is_number);

        memcpy(out + at + i * CONVOLVE_LANES, &result, sizeof result);
    }
}

void CONVOLVE_NAME(void *out, const struct convolution *convolution, size_t count)
{
    const double *weights = convolution->weights;
    const size_t most = CONVOLVE_MOST_VECTORS * CONVOLVE_LANES;
    const size_t least = 2 * CONVOLVE_LANES;
    size_t at = 0;

    for (; at + most <= count; at += most)
        CONVOLVE_BLOCK(out, convolution, at, CONVOLVE_MOST_VECTORS);
    /* The last block does some elements a second time. */
    for (; count >= least && at < count; at += least)
        CONVOLVE_BLOCK(out, convolution, at + least <= count ? at : count - least, 2);
    for (; at < count; at++) {
        CONVOLVE_REAL sum = 0;

        for (size_t line = 0; line < convolution->line_count; line++)
            sum += (CONVOLVE_REAL)weights[line] *
                   ((const CONVOLVE_REAL *)convolution->lines[line])[at];
        ((CONVOLVE_REAL *)out)[at] =
            isnan(sum) ? (CONVOLVE_REAL)NAN : sum * (CONVOLVE_REAL)convolution->scale;
    }
}

#undef CONVOLVE_NAME
#undef CONVOLVE_REAL
#undef CONVOLVE_BITS
