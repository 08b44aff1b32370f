/* 64-bit integers, for the processor and for kernels that define KERNEL_USES_I64. */
#ifndef KERNELS_COMMON_GPU_DIALECT_I64_H
#define KERNELS_COMMON_GPU_DIALECT_I64_H

#include "kernels/common/gpu/dialect.h"

FUNCTION wide wide_min(wide a, wide b)
{
    return a < b ? a : b;
}

FUNCTION wide wide_max(wide a, wide b)
{
    return a > b ? a : b;
}

/* The next four are for values that are not negative. */
FUNCTION wide wide_from_bits(uint low, uint high)
{
    return to_wide(high) << 32 | to_wide(low);
}

FUNCTION wide load_wide(region from, uint index)
{
    return wide_from_bits(load_word(from, 2U * index), load_word(from, 2U * index + 1U));
}

FUNCTION void store_wide(region to, uint index, wide value)
{
    store_word(to, 2U * index, to_uint(value));
    store_word(to, 2U * index + 1U, to_uint(value >> 32));
}

/* 0 counts as 1. */
FUNCTION int wide_highest_bit(wide value)
{
    uint high = to_uint(value >> 32);

    return high != 0U ? 32 + highest_bit(high) : highest_bit(to_uint(value) | 1U);
}

/* The bits of the float nearest to value * 2^exponent, for a value from 0 up to 2^62. */
FUNCTION uint wide_to_float_bits(wide value, int exponent)
{
    int top = int_clamp(wide_highest_bit(value) + exponent, -126, 128);
    int dropped = top - 23 - exponent;
    wide kept;

    if (value == to_wide(0) || dropped > 62)
        return 0U;
    if (top == 128)
        return 0x7f800000U;
    if (dropped <= 0) {
        kept = value << -dropped;
    } else {
        wide is_odd = value >> dropped & to_wide(1);

        kept = (value + (to_wide(1) << (dropped - 1)) - to_wide(1) + is_odd) >> dropped;
    }
    return (to_uint(top + 126) << 23U) + to_uint(kept);
}

#endif
