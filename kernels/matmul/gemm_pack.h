/* The packed layout of B, which the blocked loops read. */
#ifndef KERNELS_MATMUL_GEMM_PACK_H
#define KERNELS_MATMUL_GEMM_PACK_H

#include "base/size.h"
#include "kernels/matmul/gemm.h"

/* B is stored chain by chain. Within a chain it is cut into panels as wide as the kernel, each in
 * the order in which the kernel reads it. The last panel is no wider than its columns, so that a
 * vector takes no more room packed: the kernel reads past each of its rows, and those sums are
 * thrown away. */
struct gemm_packing {
    enum isa isa;
    enum gemm_kind kind;
    struct gemm_kernel kernel;
    size_t depth;
    size_t columns;
    enum dtype b_dtype; /* in which gemm_pack takes B */
};

/* Chooses the kernel for a product of that kind, whose operands are stored in those types. */
struct gemm_packing gemm_packing_for(enum isa isa, enum gemm_kind kind, enum dtype a_dtype,
                                     enum dtype b_dtype, size_t depth, size_t columns);

/* The bytes of one packed matrix. GEMM_SLACK readable bytes must follow the last. */
size_t gemm_packed_size(const struct gemm_packing *packing);
enum {
    GEMM_SLACK = 256
};

/* Packs `count` rows of B as it is stored, from row `first`. If B is `transposed` those
 * rows are its columns. */
void gemm_pack(const struct gemm_packing *packing, void *packed, const void *rows, size_t first,
               size_t count, bool transposed);

static inline size_t packed_element_size(const struct gemm_packing *packing)
{
    return dtype_size(gemm_operand_dtype(packing->kind));
}

/* The terms that a lane takes at a time. */
static inline size_t packed_step(const struct gemm_packing *packing)
{
    return dtype_size(gemm_result_dtype(packing->kind)) / packed_element_size(packing);
}

/* The last step is filled up with zeros. */
static inline size_t packed_depth(const struct gemm_packing *packing, size_t depth)
{
    return size_round_up(depth, packed_step(packing));
}

/* Sums of narrow integers are exact in any order, so their chains are GEMM_CHAIN steps. That spares
 * passes over C. */
static inline size_t packed_chain(const struct gemm_packing *packing)
{
    return GEMM_CHAIN * packed_step(packing);
}

/* Of the panels whose first row is `top`. */
static inline size_t packed_panel_depth(const struct gemm_packing *packing, size_t top)
{
    return packed_depth(packing, size_min(packing->depth - top, packed_chain(packing)));
}

/* VNNI needs a signed and an unsigned operand. Where they are alike, B is packed with 128 added or
 * subtracted. This is what was subtracted: each sum lacks that many times the sum of its row of A.
 */
static inline int32_t packed_zero_point(const struct gemm_packing *packing)
{
    if (packing->kind == GEMM_U8 && packing->b_dtype == DTYPE_U8)
        return 128;
    return packing->kind == GEMM_I8 && packing->b_dtype == DTYPE_I8 ? -128 : 0;
}

#endif
