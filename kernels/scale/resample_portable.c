/* Plain loops, which compilers turn into whatever vectors the machine has. */
#include "kernels/scale/resample_lanes.h"
#include "kernels/scale/resample_reals.h"
#include "kernels/scale/resample_steps.h"

/* Four perfect shuffles transpose a square of side 16, and each is a loop of interleaves. */
static void transpose_bytes(uint8_t square[SQUARE])
{
    uint8_t other[SQUARE];

    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < SQUARE / 2; i++) {
            other[2 * i] = square[i];
            other[2 * i + 1] = square[SQUARE / 2 + i];
        }
        for (size_t i = 0; i < SQUARE / 2; i++) {
            square[2 * i] = other[i];
            square[2 * i + 1] = other[SQUARE / 2 + i];
        }
    }
}

KERNEL_INLINE void sum_words(uint8_t *restrict out, struct terms terms, const int16_t *weights,
                             size_t count, unsigned shift)
{
    int32_t sums[BAND] = {0};

    for (size_t k = 0; k < count; k++) {
        const int16_t *term = term_at(terms, k);

        KERNEL_ROLLED
        for (size_t lane = 0; lane < BAND; lane++)
            sums[lane] += term[lane] * weights[k];
    }
    KERNEL_ROLLED
    for (size_t lane = 0; lane < BAND; lane++)
        out[lane] = byte_from_sum(sums[lane], shift);
}

const struct resample_kernels resample_portable = {
    .bytes = {across_bytes, down_bytes},
    .reals = {across_reals, down_reals},
    .words = {across_words, down_words},
    .load = load_step,
    .store = store_step,
    .halve = halve_step,
    .ring_down = ring_down_bytes,
};
