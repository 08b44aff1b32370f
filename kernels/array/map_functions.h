/* The functions of map.h for one element. They have no branches or calls, so that loops over them
 * vectorise, and no fused multiply-adds, so that every ISA gives the same bits.
 *
 * map_loops.h includes this twice, with REAL_BITS defined as 32 and as 64. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/size.h"
#include "kernels/common/vector.h"

/* Past EXP_LOW and EXP_HIGH, e^x is 0 and infinite. LN2_HIGH and LN2_LOW add up to log(2), and the
 * first is so short that its product with an exponent is exact.
 *
 * The tail of the normal distribution beyond a is e^(-a^2/2) P(u) / (a + TAIL_POLE), where
 * u = (a - TAIL_POLE) / (a + TAIL_POLE). TAIL_SERIES is P, interpolated at the Chebyshev nodes
 * between a = 0 and TAIL_END, past which the tail is 0. */
#if REAL_BITS == 32
#define NAMED(name) name##_f32
#define Real float
#define Bits uint32_t
#define LIBM(name) name##f
#define FRACTION_BITS 23
#define BIAS 127
#define SMALLEST_NORMAL FLT_MIN
#define EXP_LOW (-104)
#define EXP_HIGH 89
#define EXP_TERMS 6
#define LOG_TERMS 4
#define LN2_HIGH 0x1.62e4p-1F
#define LN2_LOW 0x1.7f7d1cp-20F
#define TAIL_POLE 4
#define TAIL_END 15
#define TAIL_SERIES                                                                               \
    0.755285138596193, -0.6078965941450818, 0.38713668307040544, -0.18652330675776782,            \
        0.06040618551429179, -0.007525402418208545, -0.003520972823986374, 0.0015668816877809047, \
        0.00018899651942026397, -0.0001255583856022561
#else
#define NAMED(name) name##_f64
#define Real double
#define Bits uint64_t
#define LIBM(name) name
#define FRACTION_BITS 52
#define BIAS 1023
#define SMALLEST_NORMAL DBL_MIN
#define EXP_LOW (-746)
#define EXP_HIGH 710
#define EXP_TERMS 12
#define LOG_TERMS 10
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33
#define TAIL_POLE 5
#define TAIL_END 39
#define TAIL_SERIES                                                                            \
    0.769193049750063, -0.6653825028900567, 0.49530561596997413, -0.3135331566712971,          \
        0.1650203661705007, -0.06911863870647982, 0.020795066797569855, -0.002993376769094473, \
        -0.0007978693748911934, 0.000544899062695852, -5.937586616736071e-05,                  \
        -4.9762853165030135e-05, 1.668170360977268e-05, 3.981182741532577e-06,                 \
        -2.7703209441469523e-06, -3.374965203524632e-07, 4.3443907263764586e-07,               \
        4.375841598285575e-08, -6.667529339227571e-08, -1.0618274174239376e-08,                \
        7.630410417873182e-09, 2.224938767716443e-09
#endif

/* Adding this rounds a small number to an integer, which is then in the low bits. */
#define ROUNDER ((Real)((Bits)3 << (FRACTION_BITS - 1)))

KERNEL_INLINE Bits NAMED(bits)(Real x)
{
    Bits bits;

    memcpy(&bits, &x, sizeof bits);
    return bits;
}

KERNEL_INLINE Real NAMED(from_bits)(Bits bits)
{
    Real x;

    memcpy(&x, &bits, sizeof x);
    return x;
}

/* A choice without a branch: compilers will not compute a float early in case that traps. */
KERNEL_INLINE Real NAMED(choose)(bool condition, Real a, Real b)
{
    Bits mask = -(Bits)condition;

    return NAMED(from_bits)((NAMED(bits)(a) & mask) | (NAMED(bits)(b) & ~mask));
}

/* Takes an even number of coefficients, the constant first. Pairs halve the chain of Horner's rule.
 */
KERNEL_INLINE Real NAMED(polynomial)(Real x, const double *series, size_t count)
{
    Real sum = (Real)series[count - 2] + x * (Real)series[count - 1];

    KERNEL_UNROLLED
    for (size_t i = count - 2; i > 0; i -= 2)
        sum = ((Real)series[i - 2] + x * (Real)series[i - 1]) + x * x * sum;
    return sum;
}

/* What rounding takes from a + b, and from a b. The halves of two numbers multiply exactly. */
KERNEL_INLINE Real NAMED(sum_error)(Real a, Real b)
{
    Real added = (a + b) - a;

    return (a - ((a + b) - added)) + (b - added);
}

KERNEL_INLINE Real NAMED(product_error)(Real a, Real b)
{
    const Bits upper_half = ~(Bits)0 << (FRACTION_BITS / 2 + 1);
    Real a_high = NAMED(from_bits)(NAMED(bits)(a) & upper_half);
    Real b_high = NAMED(from_bits)(NAMED(bits)(b) & upper_half);

    return (a_high * b_high - a * b) + a_high * (b - b_high) + (a - a_high) * b;
}

/* e^(x + small) = 2^n e^(r + lost), with |r| <= log(2)/2 and e^r = 1 + r + tail. */
struct NAMED(exponential) {
    Bits n;
    Real r;
    Real lost;
    Real tail;
};

KERNEL_INLINE struct NAMED(exponential) NAMED(reduce_exp)(Real x, Real small)
{
    static const double taylor[] = {1.0 / 2,        1.0 / 6,         1.0 / 24,
                                    1.0 / 120,      1.0 / 720,       1.0 / 5040,
                                    1.0 / 40320,    1.0 / 362880,    1.0 / 3628800,
                                    1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
    Real shifted = x * (Real)M_LOG2E + ROUNDER;
    Real exact = x - (shifted - ROUNDER) * LN2_HIGH;
    Real rest = (shifted - ROUNDER) * LN2_LOW - small;
    Real r = exact - rest;

    return (struct NAMED(exponential)){NAMED(bits)(shifted) - NAMED(bits)(ROUNDER), r,
                                       exact - r - rest,
                                       r * r * NAMED(polynomial)(r, taylor, EXP_TERMS)};
}

KERNEL_INLINE Real NAMED(clamp_exponent)(Real x)
{
    return NAMED(choose)(x > EXP_HIGH, EXP_HIGH, NAMED(choose)(x < EXP_LOW, EXP_LOW, x));
}

/* x 2^n, in two factors, since 2^n itself may be out of range. */
KERNEL_INLINE Real NAMED(scale)(Real x, Bits n)
{
    Bits biased = n + (Bits)2 * BIAS;

    return x * NAMED(from_bits)(biased / 2 << FRACTION_BITS) *
           NAMED(from_bits)((biased - biased / 2) << FRACTION_BITS);
}

KERNEL_INLINE Real NAMED(exp)(Real x)
{
    struct NAMED(exponential) e = NAMED(reduce_exp)(NAMED(clamp_exponent)(x), 0);

    return NAMED(scale)(1 + (e.r + e.tail), e.n);
}

/* x = 2^n (1 + f) with 1 + f near 1. Returns f. Then log(1 + f) = 2 atanh(s) for s = f / (2 + f),
 * which is 2 s + s^3 times this series in s^2. */
static const double NAMED(atanh_series)[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                             2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17,
                                             2.0 / 19, 2.0 / 21, 2.0 / 23};

KERNEL_INLINE Real NAMED(reduce_log)(Real x, Real *n)
{
    const Bits root_half = NAMED(bits)((Real)M_SQRT1_2);
    const Bits unit = (Bits)1 << FRACTION_BITS;
    bool tiny = x < SMALLEST_NORMAL;
    Bits bits = NAMED(bits)(x * NAMED(choose)(tiny, (Real)unit, 1)) - root_half + BIAS * unit;

    *n = NAMED(from_bits)(NAMED(bits)(ROUNDER) + bits / unit) -
         NAMED(choose)(tiny, ROUNDER + BIAS + FRACTION_BITS, ROUNDER + BIAS);
    return NAMED(from_bits)(bits % unit + root_half) - 1;
}

/* The logarithm of a number that is not negative, given what it is if that is finite. */
KERNEL_INLINE Real NAMED(log_or_limit)(Real x, Real finite)
{
    return NAMED(choose)(x == 0, -INFINITY, NAMED(choose)(x < INFINITY, finite, x));
}

KERNEL_INLINE Real NAMED(log)(Real x)
{
    Real n;
    Real f = NAMED(reduce_log)(x, &n);
    Real s = f / (2 + f);
    Real tail = s * s * NAMED(polynomial)(s * s, NAMED(atanh_series), LOG_TERMS);
    Real result = n * LN2_HIGH + (f - (s * (f - tail) - n * LN2_LOW));

    return NAMED(choose)(x < 0, NAN, NAMED(log_or_limit)(x, result));
}

/* The logarithm as the sum of the result and *low, which adds about 11 bits. For that, the first
 * two terms of the series are also kept in two parts. */
KERNEL_INLINE Real NAMED(long_log)(Real x, Real *low)
{
    Real n;
    Real f = NAMED(reduce_log)(x, &n);
    Real d = 2 + f;
    Real s = f / d;
    Real s_low = ((f - s * d) - NAMED(product_error)(s, d) - s * (f - (d - 2))) * (1 - s) / 2;
    Real z = s * s;
    Real cube = z * s;
    Real cube_low = NAMED(product_error)(z, s) + NAMED(product_error)(s, s) * s + 3 * z * s_low;
    Real second = cube * (Real)(2.0 / 3);
    Real second_low = (2 * (cube - second) - second + 2 * cube_low) * (Real)(1.0 / 3);
    Real rest = cube * z * NAMED(polynomial)(z, NAMED(atanh_series) + 1, LOG_TERMS);
    Real first = n * LN2_HIGH + 2 * s;
    Real high = first + second;
    Real small = NAMED(sum_error)(n * LN2_HIGH, 2 * s) + (first - high + second) +
                 (2 * s_low * (1 + z * z) + second_low + n * LN2_LOW + rest);

    *low = high - (high + small) + small;
    return NAMED(log_or_limit)(x, high + small);
}

/* e^(y log|x|), with the special cases of C's pow. Only the last addition rounds by much, so a
 * power that the type can hold is exact. */
KERNEL_INLINE Real NAMED(pow)(Real x, Real y)
{
    Real low;
    Real high = NAMED(long_log)(LIBM(fabs)(x), &low);
    Real exponent = NAMED(clamp_exponent)(y * high);
    Real small = NAMED(product_error)(y, high) + y * low;
    struct NAMED(exponential) e =
        NAMED(reduce_exp)(exponent, NAMED(choose)(exponent == y * high, small, 0));
    Real first = 1 + e.r;
    Real size = NAMED(scale)(first + ((1 - first + e.r) + e.lost * first + e.tail), e.n);
    bool is_whole = LIBM(rint)(y) == y;
    bool is_odd = is_whole & (LIBM(rint)(y / 2) * 2 != y);

    size = NAMED(choose)((y == 0) | (LIBM(fabs)(x) == 1), 1, size);
    size = NAMED(choose)(is_odd, LIBM(copysign)(size, x), size);
    return NAMED(choose)(!is_whole & (x < 0) & (x > -INFINITY), NAN, size);
}

KERNEL_INLINE Real NAMED(floor)(Real x)
{
    Real nearest = LIBM(rint)(x);

    return nearest - NAMED(choose)(nearest > x, 1, 0);
}

/* The exponent is never positive, so nothing overflows, and tiny results keep their digits. */
KERNEL_INLINE Real NAMED(sigmoid)(Real x)
{
    Real small = NAMED(exp)(-LIBM(fabs)(x));

    return NAMED(choose)(x < 0, small, 1) / (1 + small);
}

/* t / (t + 2) for t = e^(2|x|) - 1. From 20 on, that is 1 in any precision. */
KERNEL_INLINE Real NAMED(tanh)(Real x)
{
    Real a = LIBM(fabs)(x);
    struct NAMED(exponential) e = NAMED(reduce_exp)(2 * NAMED(choose)(a > 20, 20, a), 0);
    Real power = NAMED(from_bits)((e.n + BIAS) << FRACTION_BITS);
    Real t = power * (e.r + e.tail) + (power - 1);

    return LIBM(copysign)(t / (t + 2), x);
}

/* x (1 + erf(x / sqrt(2))) / 2. That sum would cancel for a negative x, so this takes the tail of
 * the distribution. The exponential magnifies the rounding of a^2, so that is made up for. */
KERNEL_INLINE Real NAMED(gelu)(Real x)
{
    static const double series[] = {TAIL_SERIES};
    Real a = NAMED(choose)(LIBM(fabs)(x) > TAIL_END, TAIL_END, LIBM(fabs)(x));
    struct NAMED(exponential) e = NAMED(reduce_exp)(a * a / -2, NAMED(product_error)(a, a) / -2);
    Real inverse = 1 / (a + TAIL_POLE);
    Real ratio = NAMED(polynomial)((a - TAIL_POLE) * inverse, series, COUNT_OF(series)) * inverse;
    Real factor = NAMED(choose)(x < 0, x, 1) * NAMED(choose)(a < TAIL_END, 1, 0);
    Real tail = NAMED(scale)((ratio + ratio * (e.r + e.tail)) * factor, e.n);

    return NAMED(choose)(x < 0, tail, x * (1 - tail));
}

#undef NAMED
#undef Real
#undef Bits
#undef LIBM
#undef FRACTION_BITS
#undef BIAS
#undef SMALLEST_NORMAL
#undef EXP_LOW
#undef EXP_HIGH
#undef EXP_TERMS
#undef LOG_TERMS
#undef LN2_HIGH
#undef LN2_LOW
#undef TAIL_POLE
#undef TAIL_END
#undef TAIL_SERIES
#undef ROUNDER
#undef REAL_BITS
