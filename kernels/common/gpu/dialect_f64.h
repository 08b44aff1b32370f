/* Doubles in regions, for kernels that define KERNEL_USES_F64. */
#ifndef KERNELS_COMMON_GPU_DIALECT_F64_H
#define KERNELS_COMMON_GPU_DIALECT_F64_H

#include "kernels/common/gpu/dialect.h"

FUNCTION double load_double(region from, uint index)
{
    return double_from_bits(load_word(from, 2U * index), load_word(from, 2U * index + 1U));
}

FUNCTION void store_double(region to, uint index, double value)
{
    store_word(to, 2U * index, double_low(value));
    store_word(to, 2U * index + 1U, double_high(value));
}

FUNCTION bool double_is_nan(double value)
{
    return ((double_high(value) & 0x7fffffffU) | uint_min(double_low(value), 1U)) > 0x7ff00000U;
}

#endif
