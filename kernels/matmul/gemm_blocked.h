/* The portable loops around a gemm kernel, over a B that is packed once. */
#ifndef KERNELS_MATMUL_GEMM_BLOCKED_H
#define KERNELS_MATMUL_GEMM_BLOCKED_H

#include "kernels/matmul/gemm_pack.h"

/* The rows that share each pass over B, and the scratch memory that they need. */
enum {
    GEMM_BLOCK_ROWS = 516
};
size_t gemm_scratch_size(const struct gemm_packing *packing, size_t rows);

/* So many rows are whole tiles of every kernel. */
enum {
    GEMM_ROW_UNIT = 12
};

/* Does a job for the columns from `left`, a multiple of the kernel's width, up to `right`. */
void gemm_blocked(const struct gemm_packing *packing, const void *packed,
                  const struct gemm_job *job, size_t left, size_t right, void *scratch);

#endif
