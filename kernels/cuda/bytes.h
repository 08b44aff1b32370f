/* The kernels before and after an 8-bit product in cuBLAS, which takes only signed bytes, and on
 * tensor cores only with the terms of each sum side by side.
 *
 * A line is a row of A or a column of B. An unsigned value a is packed as a' = a - 128. With p and
 * q the offsets taken from A and B, a sum of K terms is
 *
 *     sum(a b) = sum(a' b') + q sum(a') + p sum(b') + p q K.
 *
 * Each operand gets a further line of ones, so that the product itself yields those sums. */
#ifndef KERNELS_CUDA_BYTES_H
#define KERNELS_CUDA_BYTES_H

#include "kernels/common/gpu/dialect.h"

/* Copies lines from region 0 to region 1, with the line of ones and then zeros after them. A thread
 * writes 16 terms. */
STRUCT(bytes_pack_arguments)
{
    uint first;  /* byte of region 0: a multiple of 4 */
    uint stride; /* of its stored rows: likewise */
    uint across; /* if not 0, a stored row holds one term of every line */
    uint offset; /* 0 or 128 */
    uint lines;
    uint depth;
    uint padded_lines;
    uint padded_depth; /* a multiple of 16 */
};

/* Makes a tile of C in region 1 from the product of packed operands in region 0. A thread makes one
 * element. */
STRUCT(bytes_finish_arguments)
{
    uint first; /* element of C */
    uint stride;
    uint rows;
    uint columns;
    uint padded_columns;
    uint depth;
    uint a_offset;
    uint b_offset;
    uint accumulate;
};

#endif
