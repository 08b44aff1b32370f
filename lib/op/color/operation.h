/* Conversion between pixel formats. The problem is a struct recolor_problem and a job is a struct
 * recolor_job. kernels/color/recolor.h defines the result. */
#ifndef OP_COLOR_OPERATION_H
#define OP_COLOR_OPERATION_H

#include "device/operation.h"
#include "kernels/color/recolor.h"
#include "op/bench/case.h"

extern const struct operation color_operation;

/* The parts of the descriptor. */
extern const struct implementation color_ref;
extern const struct implementation color_cpu;
extern const struct implementation color_gpu;
extern const struct bench_case color_benchmarks[];

#endif
