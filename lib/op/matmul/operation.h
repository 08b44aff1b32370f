/* What a backend provides for matrix products. gemm.h defines the result. */
#ifndef OP_MATMUL_OPERATION_H
#define OP_MATMUL_OPERATION_H

#include "device/backend.h"
#include "kernels/matmul/gemm.h"

/* No size is 0. */
struct matmul_problem {
    enum gemm_kind kind;
    size_t matrices; /* of B, each `depth` by `columns` */
    size_t depth;
    size_t columns;
    bool b_transposed; /* each is stored as `columns` by `depth` */
    size_t rows;       /* of A in all: only a guide, for predictions */

    /* Every job's A has the first type. B had the second, so its values fit that exactly. */
    enum dtype a_dtype;
    enum dtype b_dtype;
    bool reduced; /* a GPU may round f32 operands to TF32 */
};

static inline double matmul_flops(const struct matmul_problem *problem)
{
    return 2.0 * (double)problem->rows * (double)problem->depth * (double)problem->columns;
}

/* A backend's plan has this as its first member. It holds B on the device. */
struct matmul_plan {
    struct device *device;
    struct matmul_problem problem;
};

/* Whole tiles of a GPU's kernels. */
enum {
    MATMUL_BUS_ROWS = 128
};

struct matmul_functions {
    struct offer offer;

    /* With fewer rows in a job than this, a B that does not fit the cache is read too often. */
    size_t efficient_rows;

    /* The bytes of A and of the result together that repay a trip over a bus; 0 if there is none.
     */
    size_t job_size;

    struct matmul_plan *(*create)(struct device *device, const struct matmul_problem *problem);
    void (*destroy)(struct matmul_plan *plan);

    /* Takes `count` stored rows of one matrix, in the operand type. Each row is given once, before
     * any job; several threads may give different rows at once. */
    int (*upload)(struct matmul_plan *plan, size_t matrix, size_t first, size_t count,
                  const void *rows);

    /* Does a job against one matrix, on a queue that the caller has to itself. If `alone`, no other
     * queue is at work, and the job may spread over the whole device. */
    int (*run)(struct matmul_plan *plan, size_t matrix, const struct gemm_job *job, unsigned queue,
               bool alone);
};

extern const struct matmul_functions ref_matmul;
extern const struct matmul_functions cpu_matmul;
extern const struct matmul_functions blas_matmul;
extern const struct matmul_functions gpu_matmul;

#endif
