/* Freivalds's check of a product: for a random vector x, C x must be A (B x). That takes one pass
 * over each matrix.
 *
 * Integers must agree exactly. Floats must agree within the rounding error that is likely, which is
 * far less than the worst case: that grows so fast that it would hide a wrong element. So a row of
 * floats that fails is suspect, but may be right. */
#ifndef OP_MATMUL_FREIVALDS_H
#define OP_MATMUL_FREIVALDS_H

#include "kernels/common/span.h"
#include "op/matmul/operation.h"

/* A transposed A is read at the speed of memory only in pieces this long. */
enum {
    FREIVALDS_ROWS = 512
};

struct freivalds;

MUST_CHECK struct freivalds *freivalds_new(enum isa isa, const struct matmul_problem *problem);
void freivalds_free(struct freivalds *freivalds);

/* Takes rows of a matrix B as they are stored, each once. Safe from several threads at once. */
void freivalds_add(struct freivalds *freivalds, size_t matrix, struct span rows, enum dtype dtype,
                   const void *data);

/* The first to the last row that fails, of a job that does not accumulate and has at most
 * FREIVALDS_ROWS. It is empty if all pass. Safe from several threads at once. */
struct span freivalds_suspects(const struct freivalds *freivalds, size_t matrix,
                               const struct gemm_job *job);

/* An element of the first row of a job's A. */
double freivalds_term(const struct gemm_job *job, size_t term);

#endif
