/* Folds and maps, whose code is in op/array. They have no problem and no plan: the selector only
 * decides between plain C on one thread, and the best that the processor has. */
#ifndef OP_ELEMENTWISE_OPERATION_H
#define OP_ELEMENTWISE_OPERATION_H

#include "device/operation.h"
#include "op/bench/case.h"

extern const struct operation elementwise_operation;
extern const struct bench_case elementwise_benchmarks[];

#endif
