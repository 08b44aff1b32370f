/* For the kernels that blur doubles. */
#ifndef KERNELS_BLUR_GPU_BLUR_F64_H
#define KERNELS_BLUR_GPU_BLUR_F64_H

#include "kernels/blur/gpu/blur_terms.h"
#include "kernels/common/gpu/dialect_f64.h"

FUNCTION double blur_add_product(double sum, double weight, double value)
{
    UNFUSED double result = sum + weight * value;

    return result;
}

FUNCTION double blur_canonical(double value)
{
    return double_is_nan(value) ? double_from_bits(0U, 0x7ff80000U) : value;
}

#endif
