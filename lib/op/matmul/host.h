/* What the backends that multiply on the processor have in common. */
#ifndef OP_MATMUL_HOST_H
#define OP_MATMUL_HOST_H

#include "base/buffer.h"
#include "kernels/common/span.h"
#include "op/matmul/operation.h"

struct host_plan {
    struct op_plan plan;
    const struct matmul_problem *problem;
    struct buffer b;
    size_t matrix_size;
    struct buffer *scratch; /* one for each thread */
};

/* For a plan that begins with a host_plan. Allocates `matrix_size` bytes for each matrix of B, and
 * GEMM_SLACK behind the last. */
MUST_CHECK int host_plan_init(struct op_plan *plan, size_t matrix_size);
void host_plan_release(struct op_plan *plan);

/* Serves `upload`: gives `place` the rows in the type `operand`, some at a time. */
typedef void host_placer(struct host_plan *plan, unsigned char *matrix, struct span rows,
                         const void *data);
MUST_CHECK int host_upload(struct op_plan *plan, size_t matrix, struct span rows, const void *data,
                           enum dtype operand, host_placer *place);

/* `init` and `upload` for a B that keeps its layout. */
MUST_CHECK int host_init_plain(struct op_plan *plan);
MUST_CHECK int host_upload_plain(struct op_plan *plan, size_t matrix, size_t first, size_t count,
                                 const void *rows);

/* The columns from `left` up to `right` of some of a job's rows. */
struct host_part {
    const struct host_plan *plan;
    const void *b;
    struct gemm_job job;
    size_t left;
    size_t right;
    struct buffer *scratch;
};

/* Serves `run`: calls `multiply` on the whole job or, if it is alone and large enough, on parts of
 * it over the pool. Parts are cut at multiples of `column_unit`. */
MUST_CHECK int host_run(struct op_plan *plan, const struct matmul_job *job, unsigned queue,
                        size_t column_unit, int (*multiply)(const struct host_part *part));

#endif
