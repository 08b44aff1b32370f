/* Numbers are split into three digits of 22 bits. A span of their products cannot overflow 64 bits,
 * so carries wait until the end. */
#define KERNEL_USES_I64
#include "kernels/matmul/gpu/matmul_i64.h"

#define MATMUL_DIGIT_MASK 0x3fffffU
#define MATMUL_SIGN 0x80000000U

/* Only the highest has a sign. */
STRUCT(matmul_digits)
{
    wide low;
    wide middle;
    wide high;
};

FUNCTION matmul_digits matmul_load_digits(region from, uint index)
{
    uint low = load_word(from, 2U * index);
    uint high = load_word(from, 2U * index + 1U);
    matmul_digits digits;

    digits.low = to_wide(to_int(low & MATMUL_DIGIT_MASK));
    digits.middle = to_wide(to_int((low >> 22U | high << 10U) & MATMUL_DIGIT_MASK));
    digits.high = to_wide(to_int(high) >> 12);
    return digits;
}

/* `fourth` and `fifth` are the digits above those of `sum`. */
FUNCTION void matmul_store_digits(region to, uint index, matmul_digits sum, wide fourth, wide fifth)
{
    sum.middle += sum.low >> 22;
    sum.high += sum.middle >> 22;

    /* What lies above bit 62 must be all zeros or all ones. */
    wide above = (sum.high >> 19) + (fourth & to_wide(MATMUL_DIGIT_MASK)) * to_wide(8);
    wide top = (above >> 25) + (fourth >> 22) + fifth;
    uint rest = to_uint(above) & 0x1ffffffU;
    bool fits = (top == to_wide(0) && rest == 0U) || (top == to_wide(-1) && rest == 0x1ffffffU);
    uint middle = to_uint(sum.middle) & MATMUL_DIGIT_MASK;

    store_word(to, 2U * index, fits ? (to_uint(sum.low) & MATMUL_DIGIT_MASK) | middle << 22U : 0U);
    store_word(to, 2U * index + 1U,
               fits ? middle >> 10U | (to_uint(sum.high) & 0x7ffffU) << 12U | rest << 31U
                    : MATMUL_SIGN);
}

KERNEL(matmul_i64, matmul_i64_arguments)
{
    uint a_first = index / arguments.columns * arguments.a_row_step;
    uint b_first = index % arguments.columns * arguments.b_column_step;
    wide fourth = to_wide(0);
    wide fifth = to_wide(0);
    matmul_digits sum;

    sum.low = sum.middle = sum.high = to_wide(0);
    if (arguments.accumulate != 0U) {
        if (load_word(REGION(2), 2U * index) == 0U &&
            load_word(REGION(2), 2U * index + 1U) == MATMUL_SIGN)
            return;
        sum = matmul_load_digits(REGION(2), index);
    }
    for (uint k = 0U; k < arguments.depth; k++) {
        matmul_digits a = matmul_load_digits(REGION(0), a_first + k * arguments.a_term_step);
        matmul_digits b = matmul_load_digits(REGION(1), b_first + k * arguments.b_term_step);

        sum.low += a.low * b.low;
        sum.middle += a.low * b.middle + a.middle * b.low;
        sum.high += a.low * b.high + a.middle * b.middle + a.high * b.low;
        fourth += a.middle * b.high + a.high * b.middle;
        fifth += a.high * b.high;
    }
    matmul_store_digits(REGION(2), index, sum, fourth, fifth);
}
