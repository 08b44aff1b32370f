/* What the backends that multiply on the processor have in common. */
#ifndef OP_MATMUL_HOST_H
#define OP_MATMUL_HOST_H

#include "base/buffer.h"
#include "op/matmul/operation.h"

struct host_plan {
    struct matmul_plan plan;
    struct buffer b;
    size_t matrix_size;
    struct buffer *scratch; /* one for each thread */
};

/* Allocates a plan of `size` bytes that begins with a host_plan, with `matrix_size` bytes for each
 * matrix of B and GEMM_SLACK behind the last. */
MUST_CHECK void *host_plan_new(size_t size, struct device *device,
                               const struct matmul_problem *problem, size_t matrix_size);
void host_plan_free(struct matmul_plan *plan);

/* `create` and `upload` for a B that stays as it is stored. */
MUST_CHECK struct matmul_plan *host_plan_plain(struct device *device,
                                               const struct matmul_problem *problem);
MUST_CHECK int host_upload_plain(struct matmul_plan *plan, size_t matrix, size_t first,
                                 size_t count, const void *rows);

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
MUST_CHECK int host_run(struct matmul_plan *plan, size_t matrix, const struct gemm_job *job,
                        unsigned queue, bool alone, size_t column_unit,
                        int (*multiply)(const struct host_part *part));

#endif
