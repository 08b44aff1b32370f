#include <arm_neon.h>

#include "kernels/scale/resample_lanes.h"
#include "kernels/scale/resample_reals.h"
#include "kernels/scale/resample_steps.h"

/* By four perfect shuffles. */
static void transpose_bytes(uint8_t square[SQUARE])
{
    uint8x16_t rows[BAND];

    KERNEL_UNROLLED
    for (size_t i = 0; i < BAND; i++)
        rows[i] = vld1q_u8(square + i * BAND);
    KERNEL_UNROLLED
    for (int round = 0; round < 4; round++) {
        uint8x16x2_t zipped[BAND / 2];

        KERNEL_UNROLLED
        for (size_t i = 0; i < BAND / 2; i++)
            zipped[i] = vzipq_u8(rows[i], rows[BAND / 2 + i]);
        KERNEL_UNROLLED
        for (size_t i = 0; i < BAND; i++)
            rows[i] = zipped[i / 2].val[i % 2];
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < BAND; i++)
        vst1q_u8(square + i * BAND, rows[i]);
}

/* byte_from_sum, of two vectors. */
KERNEL_INLINE uint8x8_t narrow(const int32x4_t *sums, unsigned shift)
{
    int32x4_t left = vdupq_n_s32(-(int32_t)shift);

    return vqmovn_u16(
        vqmovun_high_s32(vqmovun_s32(vrshlq_s32(sums[0], left)), vrshlq_s32(sums[1], left)));
}

KERNEL_INLINE void sum_words(uint8_t *restrict out, struct terms terms, const int16_t *weights,
                             size_t count, unsigned shift)
{
    int32x4_t sums[4] = {0};

    for (size_t k = 0; k < count; k++) {
        const int16_t *term = term_at(terms, k);
        int16x8_t front = vld1q_s16(term);
        int16x8_t back = vld1q_s16(term + BAND / 2);

        sums[0] = vmlal_n_s16(sums[0], vget_low_s16(front), weights[k]);
        sums[1] = vmlal_high_n_s16(sums[1], front, weights[k]);
        sums[2] = vmlal_n_s16(sums[2], vget_low_s16(back), weights[k]);
        sums[3] = vmlal_high_n_s16(sums[3], back, weights[k]);
    }
    vst1q_u8(out, vcombine_u8(narrow(sums, shift), narrow(sums + 2, shift)));
}

const struct resample_kernels resample_neon = {
    .bytes = {across_bytes, down_bytes},
    .reals = {across_reals, down_reals},
    .words = {across_words, down_words},
    .load = load_step,
    .store = store_step,
    .halve = halve_step,
    .ring_down = ring_down_bytes,
};
