/* The kernel of a tile, for any kind and ISA. The file that includes this first defines these
 * constants, and afterwards multiply_add:
 *
 *   VECTOR_SIZE   in bytes
 *   VECTORS       in a row of a tile
 *   HEIGHT, LOW   the rows of a whole tile, and of the parts that cover a lower one
 *   B_BLOCK       bytes of B to keep in a level 2 cache, which two threads may share
 *   B_AHEAD       how many bytes early B is fetched into the level 1 cache, or 0
 *   SPREAD        whether the tile's prefetches are spread over its steps, or all done at first
 *
 * Kinds and counts of rows are constants in each instance, so that its sums stay in registers. */
#ifndef KERNELS_MATMUL_GEMM_BAND_H
#define KERNELS_MATMUL_GEMM_BAND_H

#include <string.h>

#include "base/size.h"
#include "kernels/common/vector.h"
#include "kernels/matmul/gemm.h"

typedef float floats __attribute__((vector_size(VECTOR_SIZE)));
typedef double doubles __attribute__((vector_size(VECTOR_SIZE)));
typedef int32_t words __attribute__((vector_size(VECTOR_SIZE)));

/* A register. Each kind uses one member, and the compiler drops the others. With one type and
 * casts, GCC keeps each sum in two registers. */
struct vector {
    floats f32;
    doubles f64;
    words i32; /* sums, or steps of terms */
};

KERNEL_INLINE struct vector multiply_add(enum gemm_kind kind, struct vector factors,
                                         struct vector terms, struct vector sums);

KERNEL_INLINE size_t operand_size(enum gemm_kind kind)
{
    if (kind == GEMM_U8 || kind == GEMM_I8)
        return 1;
    return kind == GEMM_F64 ? sizeof(double) : kind == GEMM_F32 ? sizeof(float) : sizeof(int16_t);
}

/* That of a result, and of a step of terms. */
KERNEL_INLINE size_t lane_size(enum gemm_kind kind)
{
    return kind == GEMM_F64 ? sizeof(double) : sizeof(float);
}

KERNEL_INLINE struct vector from_words(words bits)
{
    return (struct vector){(floats)bits, (doubles)bits, bits};
}

KERNEL_INLINE struct vector load(const void *from)
{
    words bits;

    memcpy(&bits, from, sizeof bits);
    return from_words(bits);
}

/* Broadcasts one step of terms. */
KERNEL_INLINE struct vector broadcast(enum gemm_kind kind, const void *term)
{
    struct vector all = {0};
    int32_t step;

    if (kind == GEMM_F32) {
        all.f32 = *(const float *)term - all.f32;
    } else if (kind == GEMM_F64) {
        all.f64 = *(const double *)term - all.f64;
    } else {
        memcpy(&step, term, sizeof step);
        all.i32 += step;
    }
    return all;
}

KERNEL_INLINE void store(enum gemm_kind kind, void *to, struct vector sums)
{
    words bits = kind == GEMM_F32 ? (words)sums.f32 : kind == GEMM_F64 ? (words)sums.f64 : sums.i32;

    memcpy(to, &bits, sizeof bits);
}

/* Stores the sums of a chain, or adds them to what is there. */
KERNEL_INLINE void put_sums(enum gemm_kind kind, void *to, struct vector sums, bool accumulate)
{
    if (accumulate && kind == GEMM_F32)
        sums.f32 = load(to).f32 + sums.f32;
    else if (accumulate && kind == GEMM_F64)
        sums.f64 = load(to).f64 + sums.f64;
    else if (accumulate)
        sums.i32 = load(to).i32 + sums.i32;
    store(kind, to, sums);
}

/* Some rows by some vectors of a tile. */
struct part {
    size_t top;
    size_t rows;
    size_t left;
    size_t vectors;
};

KERNEL_INLINE void add_term(enum gemm_kind kind, struct part part, const char *a, size_t a_stride,
                            const char *b, struct vector sums[HEIGHT][VECTORS])
{
    struct vector terms[VECTORS];

    KERNEL_UNROLLED
    for (size_t i = 0; i < part.vectors; i++) {
        terms[i] = load(b + i * VECTOR_SIZE);
        if (B_AHEAD > 0 && i * VECTOR_SIZE % CACHE_LINE == 0)
            __builtin_prefetch(b + i * VECTOR_SIZE + B_AHEAD);
    }
    KERNEL_UNROLLED
    for (size_t row = 0; row < part.rows; row++) {
        struct vector factors = broadcast(kind, a + row * a_stride);

        KERNEL_UNROLLED
        for (size_t i = 0; i < part.vectors; i++)
            sums[row][i] = multiply_add(kind, factors, terms[i], sums[row][i]);
        /* Or GCC for AArch64 loads all the factors first, and runs out of registers. */
        __asm__ volatile("");
    }
}

/* Unrolled in full, a round has GCC spill sums. */
KERNEL_INLINE void add_steps(enum gemm_kind kind, struct gemm_tile tile, struct part part,
                             size_t first, size_t count, struct vector sums[HEIGHT][VECTORS])
{
    size_t size = lane_size(kind);
    size_t a_stride = tile.a_stride * operand_size(kind);
    const char *a = (const char *)tile.a + part.top * a_stride + first * size;
    const char *b = (const char *)tile.b + part.left * VECTOR_SIZE + first * tile.b_stride * size;

#pragma GCC unroll 4
    for (size_t at = 0; at < count * size; at += size, b += tile.b_stride * size)
        add_term(kind, part, a + at, a_stride, b, sums);
}

KERNEL_INLINE void prefetch_run(const char *start)
{
    KERNEL_UNROLLED
    for (size_t at = 0; at < GEMM_FETCH_SIZE; at += CACHE_LINE)
        __builtin_prefetch(start + at);
}

/* The tile is a copy, which no store can alias. */
KERNEL_INLINE void do_part(enum gemm_kind kind, struct gemm_tile tile, struct part part)
{
    size_t size = lane_size(kind);
    size_t steps = tile.depth * operand_size(kind) / size;
    size_t done = 0;
    struct vector sums[HEIGHT][VECTORS] = {0};

    if (operand_size(kind) == 1 && tile.offsets) {
        KERNEL_UNROLLED
        for (size_t row = 0; row < part.rows; row++) {
            KERNEL_UNROLLED
            for (size_t i = 0; i < part.vectors; i++)
                sums[row][i] = broadcast(kind, &tile.offsets[part.top + row]);
        }
    }
    for (size_t i = 0; part.rows == HEIGHT && i < tile.prefetch_count; i++) {
        prefetch_run(tile.prefetch[i]);
        if (SPREAD) {
            add_steps(kind, tile, part, done, GEMM_FETCH_STEPS, sums);
            done += GEMM_FETCH_STEPS;
        }
    }
    add_steps(kind, tile, part, done, steps - done, sums);

    KERNEL_UNROLLED
    for (size_t row = 0; row < part.rows; row++) {
        char *c = (char *)tile.c + (part.top + row) * tile.c_stride * size;

        KERNEL_UNROLLED
        for (size_t i = 0; i < part.vectors; i++)
            put_sums(kind, c + (part.left + i) * VECTOR_SIZE, sums[row][i], tile.accumulate);
    }
}

KERNEL_INLINE void do_vectors(enum gemm_kind kind, const struct gemm_tile *tile, size_t left,
                              size_t vectors)
{
    size_t top = 0;

    if (tile->rows == HEIGHT) {
        do_part(kind, *tile, (struct part){0, HEIGHT, left, vectors});
        return;
    }
    for (; top + LOW <= tile->rows; top += LOW)
        do_part(kind, *tile, (struct part){top, LOW, left, vectors});
    for (; top < tile->rows; top++)
        do_part(kind, *tile, (struct part){top, 1, left, vectors});
}

/* The last vector may overhang a row of C onto the next, so it goes first. */
KERNEL_INLINE void do_tile(enum gemm_kind kind, const struct gemm_tile *tile)
{
    size_t vectors = size_div_up(tile->b_stride * lane_size(kind), VECTOR_SIZE);

    _Static_assert(VECTORS == 2 || VECTORS == 4, "fewer are done as a pair and a single one");
    if (vectors == VECTORS) {
        do_vectors(kind, tile, 0, VECTORS);
        return;
    }
    if (vectors % 2 == 1)
        do_vectors(kind, tile, vectors - 1, 1);
    if (VECTORS > 2 && vectors >= 2)
        do_vectors(kind, tile, 0, 2);
}

static void tile_f32(const struct gemm_tile *tile)
{
    do_tile(GEMM_F32, tile);
}

static void tile_f64(const struct gemm_tile *tile)
{
    do_tile(GEMM_F64, tile);
}

/* With GRAM_VECTORS, that makes 24 sums for AVX-512's 32 registers, and at most 12 for the others.
 */
enum {
    GRAM_MAX_HEIGHT = VECTOR_SIZE == 64 ? 8 : 4
};

KERNEL_INLINE size_t gram_height(enum gemm_kind kind)
{
    return size_min(GRAM_MAX_HEIGHT, VECTOR_SIZE / lane_size(kind));
}

KERNEL_INLINE void do_gram_vectors(enum gemm_kind kind, struct gram_tile tile, size_t vectors)
{
    size_t size = lane_size(kind);
    struct vector sums[GRAM_MAX_HEIGHT][GRAM_VECTORS] = {0};
    struct vector terms[GRAM_VECTORS];

    for (size_t row = 0; tile.accumulate && row < gram_height(kind); row++) {
        for (size_t at = 0; at < vectors * VECTOR_SIZE; at += CACHE_LINE)
            __builtin_prefetch((char *)tile.c + row * tile.c_stride * size + at, 0, 2);
    }
#pragma GCC unroll 2
    for (size_t at = 0; at < tile.depth * tile.stride * size; at += tile.stride * size) {
        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++)
            terms[i] = load((const char *)tile.b + at + i * VECTOR_SIZE);
        KERNEL_UNROLLED
        for (size_t row = 0; row < gram_height(kind); row++) {
            struct vector factors = broadcast(kind, (const char *)tile.a + at + row * size);

            KERNEL_UNROLLED
            for (size_t i = 0; i < vectors; i++)
                sums[row][i] = multiply_add(kind, factors, terms[i], sums[row][i]);
        }
    }
    KERNEL_UNROLLED
    for (size_t row = 0; row < gram_height(kind); row++) {
        char *c = (char *)tile.c + row * tile.c_stride * size;

        KERNEL_UNROLLED
        for (size_t i = 0; i < vectors; i++)
            put_sums(kind, c + i * VECTOR_SIZE, sums[row][i], tile.accumulate);
    }
}

KERNEL_INLINE void do_gram_tile(enum gemm_kind kind, const struct gram_tile *tile)
{
    if (tile->vectors == GRAM_VECTORS)
        do_gram_vectors(kind, *tile, GRAM_VECTORS);
    else if (tile->vectors == 2)
        do_gram_vectors(kind, *tile, 2);
    else
        do_gram_vectors(kind, *tile, 1);
}

static void gram_f32(const struct gram_tile *tile)
{
    do_gram_tile(GEMM_F32, tile);
}

static void gram_f64(const struct gram_tile *tile)
{
    do_gram_tile(GEMM_F64, tile);
}

static void set_tiles(struct gemm_kernel table[GEMM_KINDS], enum isa isa, bool fused,
                      void (*tile_i16)(const struct gemm_tile *tile))
{
    void (*const tiles[])(const struct gemm_tile *) = {
        [GEMM_F32] = tile_f32, [GEMM_F64] = tile_f64, [GEMM_I16] = tile_i16};

    _Static_assert(HEIGHT * VECTORS * VECTOR_SIZE <= GEMM_MAX_TILE_SIZE, "a tile is too large");
    for (enum gemm_kind kind = GEMM_F32; kind <= GEMM_I16; kind++) {
        table[kind].run = tiles[kind];
        table[kind].height = HEIGHT;
        table[kind].lanes = VECTOR_SIZE / lane_size(kind);
        table[kind].width = VECTORS * table[kind].lanes;
        table[kind].block_size = B_BLOCK;
        table[kind].fused = fused && kind != GEMM_I16;
        table[kind].isa = isa;
    }
    table[GEMM_F32].gram = (struct gram_kernel){gram_f32, gram_height(GEMM_F32)};
    table[GEMM_F64].gram = (struct gram_kernel){gram_f64, gram_height(GEMM_F64)};
}

#endif
