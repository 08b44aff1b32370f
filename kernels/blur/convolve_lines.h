/* The kernel of convolve.h, for any type and ISA. Define WEIGH_NAME, WEIGH_REAL, WEIGH_BITS (the
 * integer of its size) and WEIGH_VECTOR_SIZE (in bytes), then include this. It may be repeated. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernels/blur/convolve.h"
#include "kernels/common/vector.h"

#define WEIGH_JOIN_(a, b) a##b
#define WEIGH_JOIN(a, b) WEIGH_JOIN_(a, b)
#define WEIGH_BLOCK WEIGH_JOIN(WEIGH_NAME, _block)
#define WEIGH_LANES (WEIGH_VECTOR_SIZE / sizeof(WEIGH_REAL))

/* Eight sums at a time hide the latency of adding. */
#define WEIGH_MOST_VECTORS 8

KERNEL_INLINE void WEIGH_BLOCK(WEIGH_REAL *out, const struct weighing *weighing, size_t at,
                               const size_t vectors)
{
    typedef WEIGH_REAL reals __attribute__((vector_size(WEIGH_VECTOR_SIZE)));
    typedef WEIGH_BITS bits __attribute__((vector_size(WEIGH_VECTOR_SIZE)));
    const double *weights = weighing->weights;
    const reals zeros = {0};
    reals sums[WEIGH_MOST_VECTORS];

    KERNEL_UNROLLED
    for (size_t i = 0; i < vectors; i++)
        sums[i] = zeros;
    for (size_t line = 0; line < weighing->line_count; line++) {
        const WEIGH_REAL *samples = (const WEIGH_REAL *)weighing->lines[line] + at;

        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            reals loaded;

            memcpy(&loaded, samples + i * WEIGH_LANES, sizeof loaded);
            sums[i] += (WEIGH_REAL)weights[line] * loaded;
        }
    }

    const WEIGH_REAL scale = (WEIGH_REAL)weighing->scale;
    KERNEL_UNROLLED
    for (size_t i = 0; i < vectors; i++) {
        reals scaled = sums[i] * scale;
        bits is_number = scaled <= (WEIGH_REAL)INFINITY;
        bits result = ((bits)scaled & is_number) | ((bits)(zeros + (WEIGH_REAL)NAN) & ~is_number);

        memcpy(out + at + i * WEIGH_LANES, &result, sizeof result);
    }
}

void WEIGH_NAME(void *out, const struct weighing *weighing, size_t count)
{
    const double *weights = weighing->weights;
    const size_t most = WEIGH_MOST_VECTORS * WEIGH_LANES;
    const size_t least = 2 * WEIGH_LANES;
    size_t at = 0;

    for (; at + most <= count; at += most)
        WEIGH_BLOCK(out, weighing, at, WEIGH_MOST_VECTORS);
    /* The last block does some elements a second time. */
    for (; count >= least && at < count; at += least)
        WEIGH_BLOCK(out, weighing, at + least <= count ? at : count - least, 2);
    for (; at < count; at++) {
        WEIGH_REAL sum = 0;

        for (size_t line = 0; line < weighing->line_count; line++)
            sum += (WEIGH_REAL)weights[line] * ((const WEIGH_REAL *)weighing->lines[line])[at];
        ((WEIGH_REAL *)out)[at] = isnan(sum) ? (WEIGH_REAL)NAN : sum * (WEIGH_REAL)weighing->scale;
    }
}

#undef WEIGH_NAME
#undef WEIGH_REAL
#undef WEIGH_BITS
