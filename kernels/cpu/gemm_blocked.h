/* The portable loops around a gemm kernel, over a B that is packed once. */
#ifndef KERNELS_CPU_GEMM_BLOCKED_H
#define KERNELS_CPU_GEMM_BLOCKED_H

#include "kernels/cpu/gemm.h"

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

/* The rows that share each pass over B, and the scratch memory that they need. */
enum {
    GEMM_BLOCK_ROWS = 516
};
size_t gemm_scratch_size(const struct gemm_packing *packing, size_t rows);

/* Does a job for the columns from `left`, a multiple of the kernel's width, up to `right`. */
void gemm_blocked(const struct gemm_packing *packing, const void *packed,
                  const struct gemm_job *job, size_t left, size_t right, void *scratch);

#endif
