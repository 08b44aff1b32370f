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
_Static_assert(GEMM_SEGMENTS *V128_SIZE == GEMM_DOTS_SIZE &&
                   GEMM_CHAIN * V128_SIZE == GEMM_SEGMENT_SIZE,
               "the sums of a segment fill a v128");

KERNEL_INLINE size_t lanes_of(enum gemm_kind kind)
{
    return VECTOR_SIZE / lane_size(kind);
}

/* Adds `count` of the terms in a v128 of each row. The rows lie `stride` bytes apart. */
KERNEL_INLINE struct vector add_v128(enum gemm_kind kind, const char *a, size_t stride,
                                     const char *b, size_t count, struct vector sums)
{
    size_t size = lane_size(kind);
    simd_vector terms[MAX_V128_ELEMENTS];

    load_transposed(size, terms, a, stride);
    KERNEL_UNROLLED
    for (size_t i = 0; i < V128_SIZE / size; i++) {
        if (i < count)
            sums = multiply_add(kind, from_words((words)terms[i]), broadcast(kind, b + i * size),
                                sums);
    }
    return sums;
}

/* A line of each row is used up at once, as the rows may all fall in one set of the cache. As many
 * lines from `ahead` are prefetched meanwhile. */
KERNEL_INLINE struct vector add_line(enum gemm_kind kind, const char *a, size_t stride,
                                     const char *b, const char *ahead, struct vector sums)
{
    KERNEL_UNROLLED
    for (size_t offset = 0; offset < CACHE_LINE; offset += V128_SIZE) {
        KERNEL_UNROLLED
        for (size_t line = 0; line < lanes_of(kind); line++) {
            if (line * CACHE_LINE / lanes_of(kind) / V128_SIZE == offset / V128_SIZE)
                __builtin_prefetch(ahead + line * CACHE_LINE);
        }
        sums = add_v128(kind, a + offset, stride, b + offset, V128_SIZE / lane_size(kind), sums);
    }
    return sums;
}

/* One chain of a unit of rows. Returns where the next prefetch begins. */
KERNEL_INLINE const char *add_chain(enum gemm_kind kind, struct gemm_tile tile, const char *ahead)
{
    size_t size = lane_size(kind);
    size_t lanes = lanes_of(kind);
    size_t length = tile.depth * size;
    size_t stride = tile.a_stride * size;
    const char *a = tile.a;
    const char *b = tile.b;
    struct vector sums[DOT_VECTORS] = {0};
    size_t at = 0;

    for (; at + CACHE_LINE <= length; at += CACHE_LINE) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < DOT_VECTORS; i++, ahead += lanes * CACHE_LINE)
            sums[i] = add_line(kind, a + i * lanes * stride + at, stride, b + at, ahead, sums[i]);
    }
    for (; at < length; at += V128_SIZE) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < DOT_VECTORS; i++)
            sums[i] = add_v128(kind, a + i * lanes * stride + at, stride, b + at,
                               (length - at) / size, sums[i]);
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < DOT_VECTORS; i++)
        put_sums(kind, (char *)tile.c + i * VECTOR_SIZE, sums[i], tile.accumulate);
    return ahead;
}

KERNEL_INLINE void do_dots(enum gemm_kind kind, struct gemm_tile tile)
{
    size_t size = lane_size(kind);

    for (size_t top = 0; top < tile.rows; top += DOT_VECTORS * lanes_of(kind)) {
        const char *a = (const char *)tile.a + top * tile.a_stride * size;
        const char *ahead = a + tile.ahead;

        for (size_t k = 0; k < tile.depth; k += GEMM_CHAIN) {
            const struct gemm_tile chain = {.a = a + k * size,
                                            .a_stride = tile.a_stride,
                                            .b = (const char *)tile.b + k * size,
                                            .c = (char *)tile.c + top * size,
                                            .depth = size_min(tile.depth - k, GEMM_CHAIN),
                                            .accumulate = tile.accumulate || k > 0};

            ahead = add_chain(kind, chain, ahead);
        }
    }
}

static void dots_f32(const struct gemm_tile *tile)
{
    do_dots(GEMM_F32, *tile);
}

static void dots_f64(const struct gemm_tile *tile)
{
    do_dots(GEMM_F64, *tile);
}

/* Adds the terms in a v128 of each chain of the segments that fill a vector. */
KERNEL_INLINE struct vector add_to_chains(enum gemm_kind kind, const char *a, size_t a_stride,
                                          const char *b, size_t b_stride, struct vector sums)
{
    size_t size = lane_size(kind);
    simd_vector terms[MAX_V128_ELEMENTS];
    simd_vector factors[MAX_V128_ELEMENTS];

    load_groups_transposed(size, terms, a, GEMM_CHAIN * size, a_stride);
    load_groups_transposed(size, factors, b, GEMM_CHAIN * size, b_stride);
    KERNEL_UNROLLED
    for (size_t i = 0; i < V128_SIZE / size; i++)
        sums = multiply_add(kind, from_words((words)terms[i]), from_words((words)factors[i]), sums);
    return sums;
}

/* With a constant `b_stride` of 0, all vectors share one transposition of B. */
KERNEL_INLINE void do_segments(enum gemm_kind kind, struct gemm_tile tile, size_t b_stride)
{
    size_t size = lane_size(kind);
    size_t a_stride = tile.a_stride * size;
    const char *a = tile.a;
    const char *b = tile.b;
    struct vector sums[DOT_VECTORS] = {0};

    for (size_t at = 0; at < GEMM_CHAIN * size; at += V128_SIZE) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < GEMM_SEGMENTS; i++)
            __builtin_prefetch(a + i * a_stride + tile.ahead + at * (V128_SIZE / size));
        KERNEL_UNROLLED
        for (size_t i = 0; i < DOT_VECTORS; i++)
            sums[i] = add_to_chains(kind, a + i * V128_COUNT * a_stride + at, a_stride,
                                    b + i * V128_COUNT * b_stride + at, b_stride, sums[i]);
    }
    KERNEL_UNROLLED
    for (size_t i = 0; i < DOT_VECTORS; i++)
        store(kind, (char *)tile.c + i * VECTOR_SIZE, sums[i]);
}

static void segments_f32(const struct gemm_tile *tile)
{
    if (tile->b_stride == 0)
        do_segments(GEMM_F32, *tile, 0);
    else
        do_segments(GEMM_F32, *tile, tile->b_stride * sizeof(float));
}

static void segments_f64(const struct gemm_tile *tile)
{
    if (tile->b_stride == 0)
        do_segments(GEMM_F64, *tile, 0);
    else
        do_segments(GEMM_F64, *tile, tile->b_stride * sizeof(double));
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
    table[GEMM_F32].thin = (struct gemm_thin){dots_f32, segments_f32, strips_f32,
                                              lanes_of(GEMM_F32), DOT_VECTORS * lanes_of(GEMM_F32)};
    table[GEMM_F64].thin = (struct gemm_thin){dots_f64, segments_f64, strips_f64,
                                              lanes_of(GEMM_F64), DOT_VECTORS * lanes_of(GEMM_F64)};
}

#endif
