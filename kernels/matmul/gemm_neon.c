/* Tiles of 6 rows by four vectors: 24 sums, four vectors of B and a factor of A in the 32
 * registers. That is enough independent sums for four FMA units, at ten loads for 24 of them. */
#include <arm_neon.h>

enum {
    VECTOR_SIZE = 16,
    VECTORS = 4,
    HEIGHT = 6,
    LOW = 3,
    B_BLOCK = 256 * 1024,
    B_AHEAD = 0,
    SPREAD = 0
};

#include "kernels/matmul/gemm_thin.h"

/* The first terms of four pairs go to the lower half, once for all the rows of a band. */
KERNEL_INLINE int32x4_t add_pairs(int16x8_t factors, uint8x16_t pairs, int32x4_t sums)
{
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    int16x8_t terms = (int16x8_t)vqtbl1q_u8(pairs, order);

    sums = vmlal_laneq_s16(sums, vget_low_s16(terms), factors, 0);
    return vmlal_high_laneq_s16(sums, terms, factors, 1);
}

KERNEL_INLINE struct vector multiply_add(enum gemm_kind kind, struct vector factors,
                                         struct vector terms, struct vector sums)
{
    if (kind == GEMM_F32)
        sums.f32 = vfmaq_f32(sums.f32, factors.f32, terms.f32);
    else if (kind == GEMM_F64)
        sums.f64 = vfmaq_f64(sums.f64, factors.f64, terms.f64);
    else
        sums.i32 = add_pairs((int16x8_t)factors.i32, (uint8x16_t)terms.i32, sums.i32);
    return sums;
}

static void tile_i16(const struct gemm_tile *tile)
{
    do_tile(GEMM_I16, tile);
}

void gemm_kernels_neon(struct gemm_kernel table[GEMM_KINDS])
{
    set_tiles(table, ISA_NEON, true, tile_i16);
    set_thin(table);
}
