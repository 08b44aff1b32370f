/* X'X for some rows of a matrix of floats. Only one triangle is computed, and each of its sums has
 * the bits that gemm.h defines. */
#ifndef KERNELS_MATMUL_GRAM_H
#define KERNELS_MATMUL_GRAM_H

#include "kernels/common/span.h"
#include "kernels/common/vector.h"
#include "kernels/matmul/gemm.h"

struct gram_job {
    enum isa isa;
    enum gemm_kind kind; /* GEMM_F32 or GEMM_F64 */
    struct gemm_kernel kernel;

    const void *x; /* [depth][width], of any type that converts to the operand type */
    enum dtype x_dtype;
    size_t depth; /* 1 to GEMM_SPAN */
    size_t width;
    void *c; /* a square of gram_stride; only the upper triangle within `width` has a meaning */
};

size_t gram_stride(const struct gemm_kernel *kernel, size_t width);

/* A group of columns shares each pass over X. */
enum {
    GRAM_GROUP_SIZE = 1536, /* bytes of a row: whole panels of every ISA, and 384 KiB a chain */
    GRAM_SCRATCH_SIZE = (GRAM_GROUP_SIZE + GRAM_VECTORS * CACHE_LINE) * GEMM_CHAIN
};
size_t gram_group_width(enum gemm_kind kind);

/* Does the part of the triangle that lies in some rows and in the group of columns from `left`. The
 * rows start at a group too. The scratch memory is zeroed before its first use. */
void gram_part(const struct gram_job *job, struct span rows, size_t left, void *scratch);

/* Copies the upper triangle of a square of 8-byte elements to the lower. */
void gram_mirror(void *square, size_t width);

/* Subtracts `origin` from each row, and then the means of what is left, which it gives. */
void gram_center(double *rows, size_t count, size_t width, const double *origin, double *means);

#endif
