#include "op/elementwise/operation.h"

static const struct implementation without_plan;

const struct operation elementwise_operation = {
    .name = "elementwise",
    .ref = &without_plan,
    .cpu = &without_plan,
    .benchmarks = elementwise_benchmarks,
};
