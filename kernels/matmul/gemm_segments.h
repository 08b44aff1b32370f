/* A matrix by a vector, with a lane for each chain of a few rows. Memory is then read in a few long
 * runs, and all that is prefetched fits the level 1 cache. */
#ifndef KERNELS_MATMUL_GEMM_SEGMENTS_H
#define KERNELS_MATMUL_GEMM_SEGMENTS_H

#include "kernels/matmul/gemm_pack.h"

/* Does the whole segments of each row, and leaves the terms after them in the job. A is in the
 * operand type, and not transposed. */
void gemm_segments(const struct gemm_packing *packing, const char *b, struct gemm_job *job);

#endif
