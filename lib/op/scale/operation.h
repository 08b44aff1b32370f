/* Scaling one plane of an image. The problem is a struct resample_problem and a job is a struct
 * resample_job. kernels/scale/resample.h defines the result. */
#ifndef OP_SCALE_OPERATION_H
#define OP_SCALE_OPERATION_H

#include "device/operation.h"
#include "kernels/scale/resample.h"
#include "op/bench/case.h"

extern const struct operation scale_operation;

/* The parts of the descriptor. */
extern const struct implementation scale_ref;
extern const struct implementation scale_cpu;
extern const struct implementation scale_gpu;
extern const struct bench_case scale_benchmarks[];

#endif
