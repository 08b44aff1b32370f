/* The list of operations. tbench runs their benchmarks in this order. */
#include "op/blur/operation.h"
#include "op/color/operation.h"
#include "op/elementwise/operation.h"
#include "op/matmul/operation.h"
#include "op/motion/operation.h"
#include "op/rays/operation.h"
#include "op/scale/operation.h"
#include "op/search/operation.h"
#include "op/views/operation.h"

const struct operation *const operations[] = {
    &matmul_operation,      &scale_operation, &color_operation, &motion_operation, &blur_operation,
    &elementwise_operation, &views_operation, &rays_operation,  &search_operation, NULL,
};
