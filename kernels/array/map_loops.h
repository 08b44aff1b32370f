/* The loops of map.h, in a form that compilers vectorise. One file for each ISA includes them,
 * having defined MAP_LOOPS as the declarator of its table. */
#include <float.h>

#include "kernels/array/map.h"
#include "kernels/common/half.h"

/* A sum of squares is taken in this many chains. */
enum {
    LANES = 16
};

/* log(2) in two parts, the first so short that its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e4p-1F
#define LN2_LOW 0x1.7f7d1cp-20F

/* A choice without a branch: compilers will not compute a float early in case that traps. */
static inline float choose(bool condition, float a, float b)
{
    uint32_t mask = -(uint32_t)condition;

    return float_from_bits((float_bits(a) & mask) | (float_bits(b) & ~mask));
}

/* e^x = 2^n e^r with |r| <= log(2)/2, and e^r by Taylor's series. */
static inline float exp_f32(float x)
{
    const float rounder = 0x1.8p23F;

    x = choose(x > 89, 89, choose(x < -104, -104, x));
    float shifted = x * (float)M_LOG2E + rounder;
    float n = shifted - rounder;
    float r = x - n * LN2_HIGH - n * LN2_LOW;
    float square = r * r;
    float tail = (1.0F / 2 + r * (1.0F / 6)) + square * ((1.0F / 24 + r * (1.0F / 120)) +
                                                         square * (1.0F / 720 + r * (1.0F / 5040)));

    /* In two factors, since 2^n itself may be out of range. */
    uint32_t biased = float_bits(shifted) - float_bits(rounder) + 2 * 127;
    return (1 + (r + square * tail)) * float_from_bits(biased / 2 << 23) *
           float_from_bits((biased - biased / 2) << 23);
}

/* x = 2^n (1 + f) with 1 + f near 1, and log(1 + f) = 2 atanh(s) for s = f / (2 + f). */
static inline float log_f32(float x)
{
    const uint32_t root_half = float_bits((float)M_SQRT1_2);
    bool tiny = x < FLT_MIN;
    uint32_t bits = float_bits(x * choose(tiny, 0x1p23F, 1)) - root_half;
    float n = (float)((int32_t)bits >> 23) - choose(tiny, 23, 0);
    float f = float_from_bits((bits & 0x7fffff) + root_half) - 1;
    float s = f / (2 + f);
    float z = s * s;
    float tail = z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9))));
    float result = n * LN2_HIGH + (f - (s * (f - tail) - n * LN2_LOW));

    result = choose(x < INFINITY, result, x);
    return choose(x < 0, NAN, choose(x == 0, -INFINITY, result));
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot have them */

/* Sets each value x to an expression of it, and of its operand y. */
#define EACH(Real, expression)                                                              \
    for (size_t i = 0; i < count; i++) {                                                    \
        Real x = values[i];                                                                 \
        values[i] = expression;                                                             \
    }
#define PAIRS(Real, expression)                                                             \
    if (uniform) {                                                                          \
        Real y = *operands;                                                                 \
        EACH(Real, expression)                                                              \
    } else {                                                                                \
        for (size_t i = 0; i < count; i++) {                                                \
            Real x = values[i];                                                             \
            Real y = operands[i];                                                           \
            values[i] = expression;                                                         \
        }                                                                                   \
    }

#define LOOPS(name, Real, abs, sqrt, exp, log)                                              \
    static void apply_##name(enum map_op op, void *data, size_t count, const void *others,  \
                             bool uniform)                                                  \
    {                                                                                       \
        Real *restrict values = data;                                                       \
        const Real *restrict operands = others;                                             \
                                                                                            \
        switch (op) {                                                                       \
        case MAP_ADD:  PAIRS(Real, x + y) break;                                            \
        case MAP_SUB:  PAIRS(Real, x - y) break;                                            \
        case MAP_MUL:  PAIRS(Real, x * y) break;                                            \
        case MAP_DIV:  PAIRS(Real, x / y) break;                                            \
        case MAP_MIN:  PAIRS(Real, (x <= y) | isnan(x) ? x : y) break;                      \
        case MAP_MAX:  PAIRS(Real, (x >= y) | isnan(x) ? x : y) break;                      \
        case MAP_GT:   PAIRS(Real, x > y ? (Real)1 : (Real)0) break;                        \
        case MAP_LT:   PAIRS(Real, x < y ? (Real)1 : (Real)0) break;                        \
        case MAP_ABS:  EACH(Real, abs(x)) break;                                            \
        case MAP_SQRT: EACH(Real, sqrt(x)) break;                                           \
        case MAP_EXP:  EACH(Real, exp(x)) break;                                            \
        default:       EACH(Real, log(x)) break;                                            \
        }                                                                                   \
    }                                                                                       \
    static inline double norm_##name(const Real *restrict values, size_t count)             \
    {                                                                                       \
        size_t whole = count - count % LANES;                                               \
        double lanes[LANES] = {0};                                                          \
        double sum = 0;                                                                     \
                                                                                            \
        for (size_t at = 0; at < whole; at += LANES) {                                      \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < LANES; i++)                      \
                lanes[i] += (double)values[at + i] * values[at + i];                        \
        }                                                                                   \
        for (size_t i = 0; whole > 0 && i < LANES / 4; i++)                                 \
            sum += (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);              \
        for (size_t i = whole; i < count; i++)                                              \
            sum += (double)values[i] * values[i];                                           \
        return __builtin_sqrt(sum);                                                         \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

LOOPS(f32, float, fabsf, sqrtf, exp_f32, log_f32)
LOOPS(f64, double, fabs, sqrt, exp, log)

/* clang-format on */

/* Squares of floats neither overflow nor vanish in f64, but their norm may as a float. */
static void normalize_f32(void *data, size_t count, size_t rows)
{
    for (float *restrict values = data; rows > 0; rows--, values += count) {
        double norm = norm_f32(values, count);

        if (norm >= FLT_MIN && norm <= FLT_MAX)
            EACH(float, x / (float)norm)
        else if (norm != 0)
            EACH(float, (float)(x / norm))
    }
}

static void normalize_f64(void *data, size_t count, size_t rows)
{
    for (double *restrict values = data; rows > 0; rows--, values += count) {
        double norm = norm_f64(values, count);

        /* Squares have been lost. A power of two brings them into range. */
        if (norm < 0x1p-450 || isinf(norm)) {
            double scale = isinf(norm) ? 0x1p-600 : 0x1p600;

            EACH(double, (x * scale))
            norm = norm_f64(values, count);
        }
        if (norm != 0)
            EACH(double, x / norm)
    }
}

MAP_LOOPS = {{apply_f32, normalize_f32}, {apply_f64, normalize_f64}};
