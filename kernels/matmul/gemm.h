/* Matrix products: what they mean, and the small kernels that the blocked loops call.
 *
 * An element of a product is summed in one fixed order, so its bits do not depend on threads,
 * blocking or shards. Terms are added one by one in chains of GEMM_CHAIN (KC), each from zero, and
 * the chains are added up in turn. One call covers at most GEMM_SPAN terms, and the caller adds
 * spans in a wider type. Rounding error so grows with the length of a chain, not of the whole
 * sum. */
#ifndef KERNELS_MATMUL_GEMM_H
#define KERNELS_MATMUL_GEMM_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"

/* A span of 8-bit products cannot overflow 32 bits: 255 * 255 * 32768 < 2^31. */
enum {
    GEMM_CHAIN = 256,
    GEMM_SPAN = 32768
};

enum gemm_kind {
    GEMM_F32,
    GEMM_F64,
    GEMM_I16, /* 8-bit values, widened to i16, into i32 */
    GEMM_I64, /* a sum that overflows becomes GEMM_OVERFLOW, and stays that */

    /* No problem has these kinds: with VNNI they do the work of GEMM_I16 without widening. They are
     * named for the type of A, and B has the other signedness. */
    GEMM_U8,
    GEMM_I8,
    GEMM_KINDS,
};

#define GEMM_OVERFLOW INT64_MIN

enum dtype gemm_operand_dtype(enum gemm_kind kind);
enum dtype gemm_result_dtype(enum gemm_kind kind);

/* Adds two results of GEMM_I64. */
static inline int64_t gemm_add_i64(int64_t a, int64_t b)
{
    int64_t sum;

    if (a == GEMM_OVERFLOW || b == GEMM_OVERFLOW || __builtin_add_overflow(a, b, &sum))
        return GEMM_OVERFLOW;
    return sum;
}

/* C = A B, or C += A B, for some rows of A and some terms of each sum. Strides count elements. */
struct gemm_job {
    const void *a; /* at the first of those terms */
    enum dtype a_dtype;
    size_t a_stride;
    bool a_transposed; /* the stride leads to the next term, not the next row */
    size_t rows;
    size_t first; /* row of B: a multiple of GEMM_CHAIN */
    size_t depth; /* at least 1; ends with a chain or with B, and within one span */
    void *c;      /* C order, with all of B's columns */
    bool accumulate;
};

/* The definition. Adds one sum of `depth` terms to *c, or stores it there. `fused` says whether a
 * term is added without being rounded first. */
void gemm_reference(enum gemm_kind kind, bool fused, const void *a, const void *b, size_t b_stride,
                    size_t depth, void *c, bool accumulate);

/* Totals of spans have 8 bytes each and start at zero. The first call adds results to them, and the
 * second turns them into results, or returns the index of one that does not fit, else `count`. */
void gemm_add_span(enum gemm_kind kind, void *totals, const void *c, size_t count);
size_t gemm_end_spans(enum gemm_kind kind, void *c, const void *totals, size_t count);

/* One chain for a tile of C. Nothing need be aligned beyond its elements. A lane of a kernel takes
 * one step of terms at a time: one float, or two i16, or four bytes. `depth` is whole steps. */
struct gemm_tile {
    const void *a;
    size_t a_stride;
    const void *b; /* [steps][b_stride][terms of a step] */
    size_t b_stride;
    void *c;
    size_t c_stride;
    size_t rows; /* 1 to the kernel's height */
    size_t depth;
    bool accumulate;

    /* Runs of GEMM_FETCH_SIZE bytes to prefetch meanwhile: at most one for each GEMM_FETCH_STEPS
     * steps. */
    const char *const *prefetch;
    size_t prefetch_count;

    const int32_t *offsets; /* for bytes: what is added to the sums of each row, or NULL */
    size_t ahead;           /* for `gemm_thin`: how many bytes past `a` its prefetches begin */
};

enum {
    GEMM_MAX_TILE_SIZE = 6 * 256,
    GEMM_FETCH_SIZE = 256,
    GEMM_FETCH_STEPS = 16,
    GEMM_DOTS_SIZE = 64, /* of the sums at a time: with more, their rows would crowd the cache */
    GEMM_DOTS_OVERRUN = 16,
    GEMM_SEGMENT_SIZE = 4096, /* bytes: consecutive chains of one row */
    GEMM_SEGMENTS = 4
};

/* For a C that has one column. Only floats have these. */
struct gemm_thin {
    /* Any number of rows and of chains. It may read up to GEMM_DOTS_OVERRUN bytes past the terms,
     * unless their size is a multiple of that. It prefetches as many bytes as it reads, but in the
     * order of their addresses. */
    void (*dots)(const struct gemm_tile *tile);

    /* Stores the sum of each chain of GEMM_SEGMENTS segments, which lie at multiples of the two
     * strides. Either may be 0. It prefetches a segment beyond each. */
    void (*segments)(const struct gemm_tile *tile);

    /* One chain for any number of rows of a transposed A: a_stride leads to the next term. */
    void (*strips)(const struct gemm_tile *tile);

    /* The rows of `strips` and of `dots` are a multiple of its unit. */
    size_t strips_unit;
    size_t dots_unit;
};

/* One chain for a tile of X'X: see gram.h. A and B are both [depth][stride]. */
struct gram_tile {
    const void *a;
    const void *b;
    size_t stride;
    void *c;
    size_t c_stride;
    size_t vectors; /* of B: 1 to GRAM_VECTORS */
    size_t depth;
    bool accumulate;
};

enum {
    GRAM_VECTORS = 3
};

/* Only floats have one. */
struct gram_kernel {
    void (*run)(const struct gram_tile *tile);
    size_t height; /* divides the lanes */
};

struct gemm_kernel {
    /* Does b_stride columns, up to `width`, but reads and writes whole vectors of `lanes`. Where
     * those overhang a row of C onto later ones of the tile, the later rows' own sums are left. */
    void (*run)(const struct gemm_tile *tile);
    size_t height;
    size_t width;
    size_t lanes;      /* a power of two */
    size_t block_size; /* of B, in bytes, to keep in the level 2 cache */
    bool fused;
    enum isa isa;
    struct gemm_thin thin;
    struct gram_kernel gram;
    int32_t (*sum_bytes)(const void *a, size_t count); /* for bytes: of a row of A */
};

/* Fills a table with the portable kernels, then overrides them ISA by ISA. */
void gemm_kernels(enum isa isa, struct gemm_kernel table[GEMM_KINDS]);
void gemm_kernels_portable(struct gemm_kernel table[GEMM_KINDS]);
void gemm_kernels_avx2(struct gemm_kernel table[GEMM_KINDS]);
void gemm_kernels_avx512(struct gemm_kernel table[GEMM_KINDS]);
void gemm_kernels_neon(struct gemm_kernel table[GEMM_KINDS]);

/* Adds the kernels for bytes to a filled table, if the processor has VNNI for that ISA. */
void gemm_kernels_vnni(enum isa isa, struct gemm_kernel table[GEMM_KINDS]);
void gemm_kernels_vnni_avx2(struct gemm_kernel table[GEMM_KINDS]);
void gemm_kernels_vnni_avx512(struct gemm_kernel table[GEMM_KINDS]);

#endif
