/* Matrix products. kernels/matmul/gemm.h defines the result.
 *
 * The matrices B are a plan's resident data: their rows are uploaded as stored, in `b_dtype`.
 * An implementation's `job_size` counts A and the result, and is 0 on the processor. */
#ifndef OP_MATMUL_OPERATION_H
#define OP_MATMUL_OPERATION_H

#include "base/size.h"
#include "device/operation.h"
#include "kernels/matmul/gemm.h"
#include "op/bench/case.h"

struct stored_payload;

/* No size is 0. */
struct matmul_problem {
    enum gemm_kind kind;
    size_t matrices; /* of B, each `depth` by `columns` */
    size_t depth;
    size_t columns;
    bool b_transposed; /* each is stored as `columns` by `depth` */
    size_t rows;       /* of A in all: only a guide, for predictions */

    /* Of every job's A, and of B. */
    enum dtype a_dtype;
    enum dtype b_dtype;
    bool reduced; /* a GPU may round f32 operands to TF32 */

    /* B as it is stored, for the processor to compute the rows that a GPU's check suspects. If this
     * is NULL such a row fails the GPU, which suits only random operands. */
    const struct stored_payload *b;
};

static inline double matmul_flops(const struct matmul_problem *problem)
{
    return 2.0 * (double)problem->rows * (double)problem->depth * (double)problem->columns;
}

static inline const struct matmul_problem *matmul_problem_of(const struct op_plan *plan)
{
    return plan->problem;
}

/* Up to `most` rows of a job, from row `top`. */
static inline struct gemm_job matmul_job_rows(const struct matmul_problem *problem,
                                              struct gemm_job job, size_t top, size_t most)
{
    size_t a_row_step = (job.a_transposed ? 1 : job.a_stride) * dtype_size(job.a_dtype);

    job.rows = size_min(job.rows - top, most);
    job.a = (const char *)job.a + top * a_row_step;
    job.c = (char *)job.c + top * problem->columns * dtype_size(gemm_result_dtype(problem->kind));
    return job;
}

struct matmul_job {
    struct gemm_job gemm;
    size_t matrix; /* of B */
    bool alone;    /* no other queue is in use, so the job may spread over the whole device */
};

/* Whole tiles of a GPU's kernels. */
enum {
    MATMUL_BUS_ROWS = 128
};

/* How the rows of A are cut into blocks, and how many of those run at once. */
struct matmul_cut {
    size_t block_rows;
    unsigned workers; /* with 1, each job has the device alone */
};

/* `rows` is UINT64_MAX if A is open. */
struct matmul_cut matmul_cut_rows(const struct op_plan *plan, uint64_t rows);

extern const struct operation matmul_operation;

/* The parts of the descriptor. */
extern const struct implementation matmul_ref;
extern const struct implementation matmul_cpu;
extern const struct implementation matmul_blas;
extern const struct implementation matmul_gpu; /* is given no job that accumulates */
extern const struct implementation matmul_check;
extern const struct bench_case matmul_benchmarks[];
extern const struct throughput matmul_throughputs[];
struct cost matmul_cost(const void *problem);

/* For tbench alone: products that stay on a GPU, and so have no plan. */
extern const struct bench_case matmul_resident_benchmarks[];

#endif
