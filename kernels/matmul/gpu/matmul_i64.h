/* An exact product of i64 matrices, a thread for each element of C in C order. A sum that does not
 * fit becomes GEMM_OVERFLOW, and stays that. Regions 0 to 2 are A, B and C. */
#ifndef KERNELS_MATMUL_GPU_MATMUL_I64_H
#define KERNELS_MATMUL_GPU_MATMUL_I64_H

#include "kernels/common/gpu/dialect.h"

/* Steps count elements. */
STRUCT(matmul_i64_arguments)
{
    uint depth; /* at most GEMM_SPAN */
    uint columns;
    uint a_row_step;
    uint a_term_step;
    uint b_term_step;
    uint b_column_step;
    uint accumulate;
};

#endif
