/* What vulkan_gemm.c tells the shaders for products. Regions 0 to 2 are A, B and C. */
#ifndef KERNELS_VULKAN_GEMM_H
#define KERNELS_VULKAN_GEMM_H

#include "kernels/common/gpu/dialect.h"

/* The numbers of the specialisation constants. */
#define GEMM_CONSTANT_FORMAT 0  /* of both operands, in gemm_f32 */
#define GEMM_CONSTANT_SIDE 1    /* of a workgroup's tile of C */
#define GEMM_CONSTANT_ALIGNED 2 /* the columns of C are a multiple of 4 */

/* Those of gemm_cooperative, besides the side. */
#define GEMM_CONSTANT_ROWS 0 /* of a cooperative matrix */
#define GEMM_CONSTANT_COLUMNS 2
#define GEMM_CONSTANT_TERMS 3
#define GEMM_CONSTANT_DOWN 4 /* the subgroups along each side of a tile */
#define GEMM_CONSTANT_ACROSS 5
#define GEMM_CONSTANT_A_ALONG_TERMS 6
#define GEMM_CONSTANT_B_ALONG_TERMS 7

#define GEMM_COOPERATIVE_SLAB 32U /* terms in shared memory */

#define GEMM_FORMAT_F32 0U
#define GEMM_FORMAT_F16 1U
#define GEMM_FORMAT_BF16 2U
#define GEMM_FORMAT_BYTE 3U

#define GEMM_SMALL_SIDE 64U
#define GEMM_LARGE_SIDE 128U /* not for f64 */

/* Its side is the rows of A, or the columns of B. */
STRUCT(gemm_operand)
{
    uint side;
    uint stride;      /* in elements */
    uint along_terms; /* a stored line has the terms of one position along the side */
    uint sign_bit;    /* 0x80 for i8, else 0 */
};

STRUCT(gemm_arguments)
{
    uint first_tile; /* of this dispatch, which has a workgroup for each */
    gemm_operand a;
    gemm_operand b;
    uint depth;
    uint accumulate;
};

#endif
