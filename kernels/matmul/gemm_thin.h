/* The kernels for a B of one column, where a tile would waste all its lanes but one. A chain must
 * be summed in order, so each lane takes a chain of its own.
 *
 * The file that includes this defines what gemm_band.h needs. Its vectors are as wide as those
 * of transpose.h. */
#ifndef KERNELS_MATMUL_GEMM_THIN_H
#define KERNELS_MATMUL_GEMM_THIN_H

#include "base/size.h"
#include "kernels/common/transpose.h"
#include "kernels/matmul/gemm_band.h"

enum {
    MAX_V128_ELEMENTS = V128_SIZE / sizeof(float),
    DOT_VECTORS = GEMM_DOTS_SIZE / VECTOR_SIZE,
    STRIP_VECTORS = 512,
    STRIP_TERMS = 8 /* that are added while a sum is in a register */
};

KERNEL_INLINE size_t lanes_of(enum gemm_kind kind)
{
    return VECTOR_SIZE / lane_size(kind);
}

/* Where the operands of some dot products lie, in bytes. */
struct dots {
    const char *a;
    const char *b;
    size_t a_stride;
    size_t b_stride;
};

/* Adds `count` of the terms in the v128 `at`. */
KERNEL_INLINE struct vector add_v128(enum gemm_kind kind, bool shared, struct dots dots, size_t at,
                                     size_t count, struct vector sums)
{
    size_t whole = V128_SIZE / lane_size(kind);
    simd_vector a[MAX_V128_ELEMENTS];
    simd_vector b[MAX_V128_ELEMENTS];

    load_transposed(lane_size(kind), a, dots.a + at, dots.a_stride);
    if (!shared)
        load_transposed(lane_size(kind), b, dots.b + at, dots.b_stride);
    KERNEL_UNROLLED
    for (size_t i = 0; i < whole; i++) {
        if (i < count)
            sums = multiply_add(kind, from_words((words)a[i]),
                                shared ? broadcast(kind, dots.b + at + i * lane_size(kind))
                                       : from_words((words)b[i]),
                                sums);
    }
    return sums;
}

/* A line of each row is used up at once, as the rows may all fall in one set of the cache. As many
 * lines from `ahead` are prefetched meanwhile. */
KERNEL_INLINE struct vector add_line(enum gemm_kind kind, bool shared, struct dots dots, size_t at,
                                     const char *ahead, struct vector sums)
{
    KERNEL_UNROLLED
    for (size_t offset = 0; offset < CACHE_LINE; offset += V128_SIZE) {
        KERNEL_UNROLLED
        for (size_t line = 0; line < lanes_of(kind); line++) {
            if (line * CACHE_LINE / lanes_of(kind) / V128_SIZE == offset / V128_SIZE)
                __builtin_prefetch(ahead + line * CACHE_LINE);
        }
        sums = add_v128(kind, shared, dots, at + offset, V128_SIZE / lane_size(kind), sums);
    }
    return sums;
}

KERNEL_INLINE struct dots dots_below(struct dots dots, size_t rows)
{
    dots.a += rows * dots.a_stride;
    dots.b += rows * dots.b_stride;
    return dots;
}

KERNEL_INLINE void do_dots(enum gemm_kind kind, bool shared, struct gemm_tile tile)
{
    size_t size = lane_size(kind);
    size_t lanes = lanes_of(kind);
    size_t length = tile.depth * size;
    struct dots dots = {tile.a, tile.b, tile.a_stride * size, shared ? 0 : tile.b_stride * size};

    for (size_t top = 0; top < tile.rows; top += DOT_VECTORS * lanes) {
        struct vector sums[DOT_VECTORS] = {0};
        const char *ahead = (const char *)tile.a + top * dots.a_stride + tile.ahead;
        size_t at = 0;

        for (; at + CACHE_LINE <= length; at += CACHE_LINE) {
            KERNEL_UNROLLED
            for (size_t i = 0; i < DOT_VECTORS; i++, ahead += lanes * CACHE_LINE)
                sums[i] =
                    add_line(kind, shared, dots_below(dots, top + i * lanes), at, ahead, sums[i]);
        }
        for (; at < length; at += V128_SIZE) {
            KERNEL_UNROLLED
            for (size_t i = 0; i < DOT_VECTORS; i++)
                sums[i] = add_v128(kind, shared, dots_below(dots, top + i * lanes), at,
                                   (length - at) / size, sums[i]);
        }
        KERNEL_UNROLLED
        for (size_t i = 0; i < DOT_VECTORS; i++)
            put_sums(kind, (char *)tile.c + (top + i * lanes) * size, sums[i], tile.accumulate);
    }
}

static void dots_f32(const struct gemm_tile *tile)
{
    if (tile->b_stride == 0)
        do_dots(GEMM_F32, true, *tile);
    else
        do_dots(GEMM_F32, false, *tile);
}

static void dots_f64(const struct gemm_tile *tile)
{
    if (tile->b_stride == 0)
        do_dots(GEMM_F64, true, *tile);
    else
        do_dots(GEMM_F64, false, *tile);
}

/* Adds `count` terms from term `k` to the sums of `vectors` from row `top`. */
KERNEL_INLINE void add_terms(enum gemm_kind kind, struct gemm_tile tile, size_t top, size_t k,
                             size_t count, words *sums, size_t vectors)
{
    size_t stride = tile.a_stride * lane_size(kind);
    const char *a = (const char *)tile.a + k * stride + top * lane_size(kind);
    struct vector factors[STRIP_TERMS];

    KERNEL_UNROLLED
    for (size_t term = 0; term < count; term++)
        factors[term] = broadcast(kind, (const char *)tile.b + (k + term) * lane_size(kind));
    for (size_t i = 0; i < vectors; i++, a += VECTOR_SIZE) {
        struct vector sum = load(&sums[i]);

        KERNEL_UNROLLED
        for (size_t term = 0; term < count; term++)
            sum = multiply_add(kind, load(a + term * stride), factors[term], sum);
        store(kind, &sums[i], sum);
    }
}

/* The sums of a strip of rows stay in the level 1 cache while A is read in its own order. */
KERNEL_INLINE void do_strips(enum gemm_kind kind, struct gemm_tile tile)
{
    size_t lanes = lanes_of(kind);
    words sums[STRIP_VECTORS];

    for (size_t top = 0; top < tile.rows; top += STRIP_VECTORS * lanes) {
        size_t vectors = size_min((tile.rows - top) / lanes, STRIP_VECTORS);
        size_t k = 0;

        memset(sums, 0, vectors * sizeof *sums);
        for (; k + STRIP_TERMS <= tile.depth; k += STRIP_TERMS)
            add_terms(kind, tile, top, k, STRIP_TERMS, sums, vectors);
        for (; k < tile.depth; k++)
            add_terms(kind, tile, top, k, 1, sums, vectors);
        for (size_t i = 0; i < vectors; i++)
            put_sums(kind, (char *)tile.c + (top + i * lanes) * lane_size(kind), load(&sums[i]),
                     tile.accumulate);
    }
}

static void strips_f32(const struct gemm_tile *tile)
{
    do_strips(GEMM_F32, *tile);
}

static void strips_f64(const struct gemm_tile *tile)
{
    do_strips(GEMM_F64, *tile);
}

static void set_thin(struct gemm_kernel table[GEMM_KINDS])
{
    table[GEMM_F32].thin = (struct gemm_thin){dots_f32, strips_f32, lanes_of(GEMM_F32),
                                              DOT_VECTORS * lanes_of(GEMM_F32)};
    table[GEMM_F64].thin = (struct gemm_thin){dots_f64, strips_f64, lanes_of(GEMM_F64),
                                              DOT_VECTORS * lanes_of(GEMM_F64)};
}

#endif
