/* Tiles of 6 rows by four vectors: 24 sums in the 32 registers. On a Skylake that beats 12 by two,
 * whose rows outnumber the general registers and crowd the level 1 cache. Thin products are
 * memory-bound, and keep AVX2's kernels, which fuse as these do. */
#include <immintrin.h>

enum {
    VECTOR_SIZE = 64,
    VECTORS = 4,
    HEIGHT = 6,
    LOW = 3,
    B_BLOCK = 256 * 1024,
    B_AHEAD = 1024,
    SPREAD = 1 /* in one burst, so many prefetches would delay those of B */
};

#include "kernels/matmul/gemm_band.h"
#include "kernels/matmul/gemm_vnni.h"

KERNEL_INLINE struct vector multiply_add(enum gemm_kind kind, struct vector factors,
                                         struct vector terms, struct vector sums)
{
    if (kind == GEMM_F32)
        sums.f32 = _mm512_fmadd_ps(factors.f32, terms.f32, sums.f32);
    else if (kind == GEMM_F64)
        sums.f64 = _mm512_fmadd_pd(factors.f64, terms.f64, sums.f64);
    else if (kind == GEMM_I16)
        sums.i32 += (words)_mm512_madd_epi16((__m512i)factors.i32, (__m512i)terms.i32);
    else
        sums = multiply_add_bytes(kind, factors, terms, sums);
    return sums;
}

static void tile_i16(const struct gemm_tile *tile)
{
    do_tile(GEMM_I16, tile);
}

void gemm_kernels_avx512(struct gemm_kernel table[GEMM_KINDS])
{
    set_tiles(table, ISA_AVX512, true, tile_i16);
}

void gemm_kernels_vnni_avx512(struct gemm_kernel table[GEMM_KINDS])
{
    set_vnni(table);
}
