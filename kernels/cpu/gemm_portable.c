/* Kernels for any processor. The floats use the compiler's own 16-byte vectors, which every 64-bit
 * ISA has, and no fused multiply-add, which some would have to emulate. */
#include <string.h>

#include "kernels/cpu/gemm.h"

enum {
    HEIGHT = 4,
    LOW = 2,
    WIDTH_32 = 8,
    WIDTH_64 = 4
};

typedef float floats __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(16)));

GEMM_INLINE void band_f32(const struct gemm_tile *tile, size_t top, size_t rows)
{
    const float *a = (const float *)tile->a + top * tile->a_stride;
    const float *b = tile->b;
    floats sums[HEIGHT][2] = {0};
    floats pair[2];

    for (size_t k = 0; k < tile->depth; k++, b += tile->b_stride) {
        memcpy(pair, b, sizeof pair);
        GEMM_UNROLLED
        for (size_t row = 0; row < rows; row++) {
            sums[row][0] += a[row * tile->a_stride + k] * pair[0];
            sums[row][1] += a[row * tile->a_stride + k] * pair[1];
        }
    }
    GEMM_UNROLLED
    for (size_t row = 0; row < rows; row++) {
        float *c = (float *)tile->c + (top + row) * tile->c_stride;

        if (tile->accumulate) {
            memcpy(pair, c, sizeof pair);
            sums[row][0] = pair[0] + sums[row][0];
            sums[row][1] = pair[1] + sums[row][1];
        }
        memcpy(c, sums[row], sizeof pair);
    }
}

static void tile_f32(const struct gemm_tile *tile)
{
    gemm_by_heights(tile, HEIGHT, LOW, band_f32);
}

GEMM_INLINE void band_f64(const struct gemm_tile *tile, size_t top, size_t rows)
{
    const double *a = (const double *)tile->a + top * tile->a_stride;
    const double *b = tile->b;
    doubles sums[HEIGHT][2] = {0};
    doubles pair[2];

    for (size_t k = 0; k < tile->depth; k++, b += tile->b_stride) {
        memcpy(pair, b, sizeof pair);
        GEMM_UNROLLED
        for (size_t row = 0; row < rows; row++) {
            sums[row][0] += a[row * tile->a_stride + k] * pair[0];
            sums[row][1] += a[row * tile->a_stride + k] * pair[1];
        }
    }
    GEMM_UNROLLED
    for (size_t row = 0; row < rows; row++) {
        double *c = (double *)tile->c + (top + row) * tile->c_stride;

        if (tile->accumulate) {
            memcpy(pair, c, sizeof pair);
            sums[row][0] = pair[0] + sums[row][0];
            sums[row][1] = pair[1] + sums[row][1];
        }
        memcpy(c, sums[row], sizeof pair);
    }
}

static void tile_f64(const struct gemm_tile *tile)
{
    gemm_by_heights(tile, HEIGHT, LOW, band_f64);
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
    table[GEMM_F32] = (struct gemm_kernel){tile_f32, HEIGHT, WIDTH_32, false, ISA_PORTABLE};
    table[GEMM_F64] = (struct gemm_kernel){tile_f64, HEIGHT, WIDTH_64, false, ISA_PORTABLE};
    table[GEMM_I16] = (struct gemm_kernel){tile_i16, HEIGHT, WIDTH_32, false, ISA_PORTABLE};
    table[GEMM_I64] = (struct gemm_kernel){tile_i64, HEIGHT, 1, false, ISA_PORTABLE};
}
