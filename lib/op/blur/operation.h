/* Gaussian blur. The problem is a struct gaussian, whose weights a plan borrows.
 * kernels/blur/gaussian.h defines the result. An implementation's `job_size` counts only the
 * result. */
#ifndef OP_BLUR_OPERATION_H
#define OP_BLUR_OPERATION_H

#include "device/operation.h"
#include "kernels/blur/gaussian_sparse.h"
#include "op/bench/case.h"

struct blur_job {
    struct gaussian_job dense;
    struct gaussian_sparse_job sparse; /* is done instead, if it has an input */
};

extern const struct operation blur_operation;

/* The parts of the descriptor. */
extern const struct implementation blur_cpu; /* for `ref` too */
extern const struct implementation blur_gpu;
extern const struct implementation blur_check;
extern const struct bench_case blur_benchmarks[];

#endif
