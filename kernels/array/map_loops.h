/* The loops of map.h, in a form that compilers vectorise. One file for each ISA includes them,
 * having defined MAP_LOOPS as the declarator of its table. */
#include <float.h>

#include "kernels/array/map.h"

#define REAL_BITS 32
#include "kernels/array/map_functions.h"
#define REAL_BITS 64
#include "kernels/array/map_functions.h"

/* A sum or a maximum over a row is taken in this many chains. */
enum {
    LANES = 16
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot have them */

/* Sets each of `out` to an expression of x, which is from `in`, and of its operand y. */
#define MAPPED(Real, out, in, expression)                                                   \
    KERNEL_INDEPENDENT for (size_t i = 0; i < count; i++) {                                 \
        Real x = in[i];                                                                     \
        out[i] = expression;                                                                \
    }
#define IN_PLACE(Real, expression) MAPPED(Real, values, values, expression)
#define EACH(Real, expression) MAPPED(Real, out, in, expression)
#define PAIRS(Real, expression)                                                             \
    if (uniform) {                                                                          \
        Real y = *operands;                                                                 \
        EACH(Real, expression)                                                              \
    } else {                                                                                \
        KERNEL_INDEPENDENT for (size_t i = 0; i < count; i++) {                             \
            Real x = in[i];                                                                 \
            Real y = operands[i];                                                           \
            out[i] = expression;                                                            \
        }                                                                                   \
    }

#define ELEMENT_LOOPS(name, Real, abs, sqrt, rint)                                          \
    static void apply_##name(enum map_op op, void *results, const void *data, size_t count, \
                             const void *others, bool uniform)                              \
    {                                                                                       \
        Real *out = results;                                                                \
        const Real *in = data;                                                              \
        const Real *restrict operands = others;                                             \
                                                                                            \
        /* NumPy takes these short cuts too. */                                             \
        if (op == MAP_POW && uniform && *operands == 2) {                                   \
            EACH(Real, x * x)                                                               \
            return;                                                                         \
        }                                                                                   \
        switch (op == MAP_POW && uniform && *operands == (Real)0.5 ? MAP_SQRT : op) {       \
        case MAP_ADD:     PAIRS(Real, x + y) break;                                         \
        case MAP_SUB:     PAIRS(Real, x - y) break;                                         \
        case MAP_MUL:     PAIRS(Real, x * y) break;                                         \
        case MAP_DIV:     PAIRS(Real, x / y) break;                                         \
        case MAP_POW:     PAIRS(Real, pow_##name(x, y)) break;                              \
        case MAP_MIN:     PAIRS(Real, (x <= y) | isnan(x) ? x : y) break;                   \
        case MAP_MAX:     PAIRS(Real, (x >= y) | isnan(x) ? x : y) break;                   \
        case MAP_GT:      PAIRS(Real, x > y ? (Real)1 : (Real)0) break;                     \
        case MAP_LT:      PAIRS(Real, x < y ? (Real)1 : (Real)0) break;                     \
        case MAP_GE:      PAIRS(Real, x >= y ? (Real)1 : (Real)0) break;                    \
        case MAP_LE:      PAIRS(Real, x <= y ? (Real)1 : (Real)0) break;                    \
        case MAP_EQ:      PAIRS(Real, x == y ? (Real)1 : (Real)0) break;                    \
        case MAP_NE:      PAIRS(Real, x != y ? (Real)1 : (Real)0) break;                    \
        case MAP_ABS:     EACH(Real, abs(x)) break;                                         \
        case MAP_NEG:     EACH(Real, -x) break;                                             \
        case MAP_ROUND:   EACH(Real, rint(x)) break;                                        \
        case MAP_FLOOR:   EACH(Real, floor_##name(x)) break;                                \
        case MAP_CEIL:    EACH(Real, -floor_##name(-x)) break;                              \
        case MAP_SQRT:    EACH(Real, sqrt(x)) break;                                        \
        case MAP_EXP:     EACH(Real, exp_##name(x)) break;                                  \
        case MAP_LOG:     EACH(Real, log_##name(x)) break;                                  \
        case MAP_RELU:    EACH(Real, x <= 0 ? 0 : x) break;                                 \
        case MAP_SIGMOID: EACH(Real, sigmoid_##name(x)) break;                              \
        case MAP_TANH:    EACH(Real, tanh_##name(x)) break;                                 \
        default:          EACH(Real, gelu_##name(x)) break;                                 \
        }                                                                                   \
    }                                                                                       \
    static void where_##name(void *data, size_t count, const void *if_not, const void *if_zero)\
    {                                                                                       \
        Real *restrict values = data;                                                       \
        const Real *restrict a = if_not;                                                    \
        const Real *restrict b = if_zero;                                                   \
                                                                                            \
        IN_PLACE(Real, choose_##name(x != 0, a[i], b[i]))                                   \
    }

#define ROW_LOOPS(name, Real)                                                               \
    KERNEL_INLINE double sum_##name(const Real *restrict values, size_t count, bool squared)\
    {                                                                                       \
        size_t whole = count - count % LANES;                                               \
        double lanes[LANES] = {0};                                                          \
        double sum = 0;                                                                     \
                                                                                            \
        for (size_t at = 0; at < whole; at += LANES) {                                      \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < LANES; i++)                      \
                lanes[i] += (double)values[at + i] * (squared ? values[at + i] : 1);        \
        }                                                                                   \
        for (size_t i = 0; whole > 0 && i < LANES / 4; i++)                                 \
            sum += (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);              \
        for (size_t i = whole; i < count; i++)                                              \
            sum += (double)values[i] * (squared ? values[i] : 1);                           \
        return sum;                                                                         \
    }                                                                                       \
    static inline double norm_##name(const Real *values, size_t count)                      \
    {                                                                                       \
        return sqrt(sum_##name(values, count, true));                                       \
    }                                                                                       \
    static inline Real largest_##name(const Real *restrict values, size_t count)            \
    {                                                                                       \
        size_t whole = count - count % LANES;                                               \
        Real largest = -INFINITY;                                                           \
        Real lanes[LANES];                                                                  \
                                                                                            \
        for (size_t i = 0; whole > 0 && i < LANES; i++)                                     \
            lanes[i] = values[i];                                                           \
        for (size_t at = LANES; at < whole; at += LANES) {                                  \
            KERNEL_ROLLED for (size_t i = 0; i < LANES; i++)                                \
                lanes[i] = values[at + i] > lanes[i] ? values[at + i] : lanes[i];           \
        }                                                                                   \
        for (size_t i = 0; whole > 0 && i < LANES; i++)                                     \
            largest = lanes[i] > largest ? lanes[i] : largest;                              \
        for (size_t i = whole; i < count; i++)                                              \
            largest = values[i] > largest ? values[i] : largest;                            \
        return largest;                                                                     \
    }                                                                                       \
    /* The exponentials of all rows are one loop, which fills vectors however short they are. */\
    static void softmax_##name(Real *data, size_t count, size_t rows)                       \
    {                                                                                       \
        for (Real *values = data; values < data + rows * count; values += count) {          \
            Real largest = largest_##name(values, count);                                   \
            IN_PLACE(Real, x - largest)                                                     \
        }                                                                                   \
        apply_##name(MAP_EXP, data, data, rows * count, NULL, false);                       \
        for (Real *values = data; values < data + rows * count; values += count) {          \
            Real sum = (Real)sum_##name(values, count, false);                              \
            IN_PLACE(Real, x / sum)                                                         \
        }                                                                                   \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

ELEMENT_LOOPS(f32, float, fabsf, sqrtf, rintf)
ELEMENT_LOOPS(f64, double, fabs, sqrt, rint)
ROW_LOOPS(f32, float)
ROW_LOOPS(f64, double)

/* clang-format on */

/* Squares of floats neither overflow nor vanish in f64, but their norm may as a float. */
static void normalize_f32(void *data, size_t count, size_t rows)
{
    for (float *restrict values = data; rows > 0; rows--, values += count) {
        double norm = norm_f32(values, count);

        if (norm >= FLT_MIN && norm <= FLT_MAX)
            IN_PLACE(float, x / (float)norm)
        else if (norm != 0)
            IN_PLACE(float, (float)(x / norm))
    }
}

static void normalize_f64(void *data, size_t count, size_t rows)
{
    for (double *restrict values = data; rows > 0; rows--, values += count) {
        double norm = norm_f64(values, count);

        /* Squares have been lost. A power of two brings them into range. */
        if (norm < 0x1p-450 || isinf(norm)) {
            double scale = isinf(norm) ? 0x1p-600 : 0x1p600;

            IN_PLACE(double, (x * scale))
            norm = norm_f64(values, count);
        }
        if (norm != 0)
            IN_PLACE(double, x / norm)
    }
}

static void rows_f32(enum map_op op, void *values, size_t length, size_t rows)
{
    if (op == MAP_SOFTMAX)
        softmax_f32(values, length, rows);
    else
        normalize_f32(values, length, rows);
}

static void rows_f64(enum map_op op, void *values, size_t length, size_t rows)
{
    if (op == MAP_SOFTMAX)
        softmax_f64(values, length, rows);
    else
        normalize_f64(values, length, rows);
}

MAP_LOOPS = {{apply_f32, rows_f32, where_f32}, {apply_f64, rows_f64, where_f64}};
