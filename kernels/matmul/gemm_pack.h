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
};

/* The bytes of one packed matrix. GEMM_SLACK readable bytes must follow the last. */
size_t gemm_packed_size(const struct gemm_packing *packing);
enum {
    GEMM_SLACK = 256
};

/* Packs `count` rows of B as it is stored, from row `first`, given in the operand type. If B is
 * `transposed` those rows are its columns. */
void gemm_pack(const struct gemm_packing *packing, void *packed, const void *rows, size_t first,
               size_t count, bool transposed);

static inline size_t packed_element_size(const struct gemm_packing *packing)
{
    return dtype_size(gemm_operand_dtype(packing->kind));
}

/* The integer kernels take terms in pairs, so an odd depth gets a term of zeros. */
static inline size_t packed_depth(const struct gemm_packing *packing, size_t depth)
{
    return packing->kind == GEMM_I16 ? size_round_up(depth, 2) : depth;
}

/* Where the panel begins, in elements, that has this first row and first column. */
static inline size_t packed_panel_offset(const struct gemm_packing *packing, size_t top,
                                         size_t left)
{
    size_t depth = packed_depth(packing, size_min(packing->depth - top, GEMM_CHAIN));

    return top * packing->columns + left * depth;
}

#endif
