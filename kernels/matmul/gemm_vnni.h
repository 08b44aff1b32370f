/* The kernels for bytes, with VNNI. Its instruction multiplies unsigned bytes by signed ones, and
 * adds each four products to a sum of 32 bits, without saturating.
 *
 * The file that includes this defines what gemm_band.h needs. */
#ifndef KERNELS_MATMUL_GEMM_VNNI_H
#define KERNELS_MATMUL_GEMM_VNNI_H

#include "kernels/matmul/gemm_band.h"

/* In assembly, because the intrinsic cannot be inlined into functions that also run without VNNI.
 */
KERNEL_INLINE words add_quads(words sums, words u8, words i8)
{
    if (VECTOR_SIZE == 64)
        __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(u8), "v"(i8));
    else
        __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(u8), "x"(i8));
    return sums;
}

KERNEL_INLINE struct vector multiply_add_bytes(enum gemm_kind kind, struct vector factors,
                                               struct vector terms, struct vector sums)
{
    sums.i32 = kind == GEMM_U8 ? add_quads(sums.i32, factors.i32, terms.i32)
                               : add_quads(sums.i32, terms.i32, factors.i32);
    return sums;
}

static void tile_u8(const struct gemm_tile *tile)
{
    do_tile(GEMM_U8, tile);
}

static void tile_i8(const struct gemm_tile *tile)
{
    do_tile(GEMM_I8, tile);
}

KERNEL_INLINE int32_t sum_bytes(enum gemm_kind kind, const uint8_t *a, size_t count)
{
    static const uint8_t ones[] = {1, 1, 1, 1};
    struct vector sums = {0};
    int32_t sum = 0;
    size_t at = 0;

    for (; at + VECTOR_SIZE <= count; at += VECTOR_SIZE)
        sums = multiply_add_bytes(kind, load(a + at), broadcast(kind, ones), sums);
    for (size_t lane = 0; lane < VECTOR_SIZE / sizeof sum; lane++)
        sum += sums.i32[lane];
    for (; at < count; at++)
        sum += kind == GEMM_U8 ? a[at] : (int8_t)a[at];
    return sum;
}

static int32_t sum_u8(const void *a, size_t count)
{
    return sum_bytes(GEMM_U8, a, count);
}

static int32_t sum_i8(const void *a, size_t count)
{
    return sum_bytes(GEMM_I8, a, count);
}

/* Their tiles have the shape of those that the table has for GEMM_I16. */
static void set_vnni(struct gemm_kernel table[GEMM_KINDS])
{
    table[GEMM_U8] = table[GEMM_I8] = table[GEMM_I16];
    table[GEMM_U8].run = tile_u8;
    table[GEMM_U8].sum_bytes = sum_u8;
    table[GEMM_I8].run = tile_i8;
    table[GEMM_I8].sum_bytes = sum_i8;
}

#endif
