/* Tiles of 6 rows by two vectors: twelve sums, two vectors of B and one factor of A fill the
 * sixteen registers, and twelve independent sums hide the latency of two FMA units. */
#include <immintrin.h>

enum {
    VECTOR_SIZE = 32,
    VECTORS = 2,
    HEIGHT = 6,
    LOW = 3,
    B_BLOCK = 256 * 1024,
    B_AHEAD = 0,
    SPREAD = 0
};

#include "kernels/matmul/gemm_thin.h"
#include "kernels/matmul/gemm_vnni.h"

KERNEL_INLINE struct vector multiply_add(enum gemm_kind kind, struct vector factors,
                                         struct vector terms, struct vector sums)
{
    if (kind == GEMM_F32)
        sums.f32 = _mm256_fmadd_ps(factors.f32, terms.f32, sums.f32);
    else if (kind == GEMM_F64)
        sums.f64 = _mm256_fmadd_pd(factors.f64, terms.f64, sums.f64);
    else if (kind == GEMM_I16)
        sums.i32 += (words)_mm256_madd_epi16((__m256i)factors.i32, (__m256i)terms.i32);
    else
        sums = multiply_add_bytes(kind, factors, terms, sums);
    return sums;
}

static void tile_i16(const struct gemm_tile *tile)
{
    do_tile(GEMM_I16, tile);
}

void gemm_kernels_avx2(struct gemm_kernel table[GEMM_KINDS])
{
    set_tiles(table, ISA_AVX2, true, tile_i16);
    set_thin(table);
}

void gemm_kernels_vnni_avx2(struct gemm_kernel table[GEMM_KINDS])
{
    set_vnni(table);
}
