/* Kernels for any processor. The floats use the compiler's own 16-byte vectors, which every 64-bit
 * ISA has, and no fused multiply-add, which some would have to emulate. */
enum {
    VECTOR_SIZE = 16,
    VECTORS = 2,
    HEIGHT = 4,
    LOW = 2,
    B_BLOCK = 256 * 1024,
    B_AHEAD = 0,
    SPREAD = 0
};

#include "kernels/matmul/gemm_thin.h"

enum {
    WIDTH_32 = VECTORS * VECTOR_SIZE / 4
};

/* Integers have a loop of their own, which compilers vectorise better. */
KERNEL_INLINE struct vector multiply_add(enum gemm_kind kind, struct vector factors,
                                         struct vector terms, struct vector sums)
{
    if (kind == GEMM_F32)
        sums.f32 += factors.f32 * terms.f32;
    else
        sums.f64 += factors.f64 * terms.f64;
    return sums;
}

static void tile_i16(const struct gemm_tile *tile)
{
    for (size_t row = 0; row < tile->rows; row++) {
        const int16_t *a = (const int16_t *)tile->a + row * tile->a_stride;
        const int16_t *b = tile->b;
        int32_t *c = (int32_t *)tile->c + row * tile->c_stride;
        int32_t sums[WIDTH_32] = {0};

        for (size_t k = 0; k < tile->depth; k += 2, b += 2 * tile->b_stride) {
            for (size_t column = 0; column < WIDTH_32; column++)
                sums[column] += a[k] * b[2 * column] + a[k + 1] * b[2 * column + 1];
        }
        for (size_t column = 0; column < WIDTH_32; column++)
            c[column] = tile->accumulate ? c[column] + sums[column] : sums[column];
    }
}

/* No vector unit multiplies to 128 bits, so the definition is as fast as anything. */
static void tile_i64(const struct gemm_tile *tile)
{
    for (size_t row = 0; row < tile->rows; row++)
        gemm_reference(GEMM_I64, false, (const int64_t *)tile->a + row * tile->a_stride, tile->b,
                       tile->b_stride, tile->depth, (int64_t *)tile->c + row * tile->c_stride,
                       tile->accumulate);
}

void gemm_kernels_portable(struct gemm_kernel table[GEMM_KINDS])
{
    memset(table, 0, GEMM_KINDS * sizeof *table);
    set_tiles(table, ISA_PORTABLE, false, tile_i16);
    set_thin(table);
    table[GEMM_I16].lanes = WIDTH_32;
    table[GEMM_I64] = (struct gemm_kernel){
        .run = tile_i64, .height = HEIGHT, .width = 1, .lanes = 1, .block_size = B_BLOCK};
}
