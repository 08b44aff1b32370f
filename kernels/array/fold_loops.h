/* The loops of fold.h, in a form that compilers vectorise. One file for each ISA includes them,
 * having defined FOLD_LOOPS as the declarator of its table. */
#include <math.h>
#include <string.h>

#include "kernels/array/fold.h"

/* Floats cannot be reordered by the compiler, so a row of them is folded in this many chains. */
enum {
    LANES = 16
};

/* Terms are converted this many at a time, within the level 1 cache. A long row is folded in parts
 * of this length, so it also decides the last bits of a sum. */
enum {
    STEP = 2048
};

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* Steps fold the term x into s. They set the top bit of `overflow` if a sum does not fit. */
#define ADD(s, x) ((s) += (x))
#define ADD_U64(s, x) (overflow |= add_u64(&(s), x))
#define ADD_I64(s, x) (overflow |= add_i64(&(s), x))
#define LEAST(s, x) ((s) = LESSER(x, s))
#define MOST(s, x) ((s) = GREATER(x, s))
#define LEAST_FLOAT(s, x) ((s) = isnan(x) ? (x) : LESSER(x, s))
#define MOST_FLOAT(s, x) ((s) = isnan(x) ? (x) : GREATER(x, s))

/* Whether the term x takes the place of the extreme s. A tie does not, and nothing replaces NaN. */
#define IS_LESS(x, s) ((x) < (s))
#define IS_MORE(x, s) ((x) > (s))
#define IS_LESS_FLOAT(x, s) (!((x) >= (s)) & !isnan(s))
#define IS_MORE_FLOAT(x, s) (!((x) <= (s)) & !isnan(s))

static inline uint64_t add_u64(uint64_t *sum, uint64_t term)
{
    uint64_t before = *sum;

    *sum += term;
    return (before & term) | ((before | term) & ~*sum);
}

static inline uint64_t add_i64(int64_t *sum, int64_t term)
{
    uint64_t before = (uint64_t)*sum;
    uint64_t after = before + (uint64_t)term;

    *sum = (int64_t)after;
    return (before ^ after) & ((uint64_t)term ^ after);
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot have them */

#define DOWN(name, State, Term, FOLD)                                                           \
    static bool name##_down(struct fold_state state, const void *in, size_t width, size_t rows, \
                            size_t stride)                                                      \
    {                                                                                           \
        State *restrict values = state.values;                                                  \
        const Term *restrict terms = in;                                                        \
        uint64_t overflow = 0;                                                                  \
                                                                                                \
        if (width == 1) {                                                                       \
            State s = *values;                                                                  \
            for (size_t row = 0; row < rows; row++) {                                           \
                State x = terms[row * stride];                                                  \
                FOLD(s, x);                                                                     \
            }                                                                                   \
            *values = s;                                                                        \
        }                                                                                       \
        for (size_t row = 0; width > 1 && row < rows; row++) {                                  \
            for (size_t i = 0; i < width; i++) {                                                \
                State x = terms[row * stride + i];                                              \
                FOLD(values[i], x);                                                             \
            }                                                                                   \
        }                                                                                       \
        return overflow >> 63 == 0;                                                             \
    }

/* For integers, where the order of terms does not matter. */
#define LOOPS(name, State, Term, FOLD)                                                          \
    DOWN(name, State, Term, FOLD)                                                               \
    static bool name##_across(struct fold_state state, const void *in, size_t length,           \
                              size_t rows)                                                      \
    {                                                                                           \
        State *restrict values = state.values;                                                  \
        const Term *restrict terms = in;                                                        \
        uint64_t overflow = 0;                                                                  \
                                                                                                \
        for (size_t row = 0; row < rows; row++, terms += length) {                              \
            State s = values[row];                                                              \
            for (size_t i = 0; i < length; i++) {                                               \
                State x = terms[i];                                                             \
                FOLD(s, x);                                                                     \
            }                                                                                   \
            values[row] = s;                                                                    \
        }                                                                                       \
        return overflow >> 63 == 0;                                                             \
    }

#define FLOAT_LOOPS(name, State, Term, FOLD, start)                                             \
    DOWN(name, State, Term, FOLD)                                                               \
    static inline State name##_row(State s, const Term *restrict terms, size_t length)          \
    {                                                                                           \
        size_t whole = length - length % LANES;                                                 \
        State lanes[LANES];                                                                     \
                                                                                                \
        if (whole > 0) {                                                                        \
            for (size_t i = 0; i < LANES; i++)                                                  \
                lanes[i] = start;                                                               \
            for (size_t at = 0; at < whole; at += LANES) {                                      \
                _Pragma("GCC unroll 2") for (size_t i = 0; i < LANES; i++) {                    \
                    State x = terms[at + i];                                                    \
                    FOLD(lanes[i], x);                                                          \
                }                                                                               \
            }                                                                                   \
            _Pragma("GCC unroll 1") for (size_t i = 0; i < LANES / 2; i++)                      \
                FOLD(lanes[i], lanes[i + LANES / 2]);                                           \
            _Pragma("GCC unroll 1") for (size_t i = 0; i < LANES / 4; i++)                      \
                FOLD(lanes[i], lanes[i + LANES / 4]);                                           \
            for (size_t i = 0; i < LANES / 4; i++)                                              \
                FOLD(s, lanes[i]);                                                              \
        }                                                                                       \
        for (size_t i = whole; i < length; i++) {                                               \
            State x = terms[i];                                                                 \
            FOLD(s, x);                                                                         \
        }                                                                                       \
        return s;                                                                               \
    }                                                                                           \
    static bool name##_across(struct fold_state state, const void *in, size_t length,           \
                              size_t rows)                                                      \
    {                                                                                           \
        State *values = state.values;                                                           \
                                                                                                \
        for (size_t row = 0; row < rows; row++)                                                 \
            values[row] = name##_row(values[row], (const Term *)in + row * length, length);     \
        return true;                                                                            \
    }

/* Across a row, the extreme is found first and then its position: both loops vectorise. */
#define POSITION_LOOPS(name, Type, BEATS)                                                       \
    static bool arg##name##_down(struct fold_state state, const void *in, size_t width,         \
                                 size_t rows, size_t stride)                                    \
    {                                                                                           \
        Type *restrict values = state.values;                                                   \
        uint64_t *restrict positions = state.extras[FOLD_POSITIONS];                            \
        const Type *restrict terms = in;                                                        \
                                                                                                \
        for (uint64_t row = state.seen; row < state.seen + rows; row++, terms += stride) {      \
            for (size_t i = 0; i < width; i++) {                                                \
                bool beats = BEATS(terms[i], values[i]);                                        \
                                                                                                \
                positions[i] ^= (positions[i] ^ row) & -(uint64_t)beats;                        \
                values[i] = beats ? terms[i] : values[i];                                       \
            }                                                                                   \
        }                                                                                       \
        return true;                                                                            \
    }                                                                                           \
    static bool arg##name##_across(struct fold_state state, const void *in, size_t length,      \
                                   size_t rows)                                                 \
    {                                                                                           \
        Type *values = state.values;                                                            \
        uint64_t *positions = state.extras[FOLD_POSITIONS];                                     \
        const Type *terms = in;                                                                 \
                                                                                                \
        for (size_t row = 0; row < rows; row++, terms += length) {                              \
            Type best = values[row];                                                            \
            int32_t first = STEP;                                                               \
                                                                                                \
            name##_across((struct fold_state){&best}, terms, length, 1);                        \
            if (!BEATS(best, values[row]))                                                      \
                continue;                                                                       \
            for (int32_t i = 0; i < (int32_t)length; i++) {                                     \
                int32_t place = i + STEP * BEATS(best, terms[i]);                               \
                first = LESSER(place, first);                                                   \
            }                                                                                   \
            values[row] = best;                                                                 \
            positions[row] = state.seen + (uint64_t)first;                                      \
        }                                                                                       \
        return true;                                                                            \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

LOOPS(sum_u8_u16, uint16_t, uint8_t, ADD)
LOOPS(sum_u8_u32, uint32_t, uint8_t, ADD)
LOOPS(sum_u16_u32, uint32_t, uint16_t, ADD)
LOOPS(sum_u8, uint64_t, uint8_t, ADD_U64)
LOOPS(sum_u16, uint64_t, uint16_t, ADD_U64)
LOOPS(sum_u32, uint64_t, uint32_t, ADD_U64)
LOOPS(sum_u64, uint64_t, uint64_t, ADD_U64)
LOOPS(sum_i8, int64_t, int8_t, ADD_I64) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
LOOPS(sum_i16, int64_t, int16_t, ADD_I64)
LOOPS(sum_i32, int64_t, int32_t, ADD_I64)
LOOPS(sum_i64, int64_t, int64_t, ADD_I64)
FLOAT_LOOPS(sum_f32, double, float, ADD, 0)
FLOAT_LOOPS(sum_f64, double, double, ADD, 0)

#define EXTREMES(name, Type)                                                                    \
    LOOPS(min_##name, Type, Type, LEAST)                                                        \
    LOOPS(max_##name, Type, Type, MOST)                                                         \
    POSITION_LOOPS(min_##name, Type, IS_LESS)                                                   \
    POSITION_LOOPS(max_##name, Type, IS_MORE)

#define FLOAT_EXTREMES(name, Type)                                                              \
    FLOAT_LOOPS(min_##name, Type, Type, LEAST_FLOAT, INFINITY)                                  \
    FLOAT_LOOPS(max_##name, Type, Type, MOST_FLOAT, -INFINITY)                                  \
    POSITION_LOOPS(min_##name, Type, IS_LESS_FLOAT)                                             \
    POSITION_LOOPS(max_##name, Type, IS_MORE_FLOAT)

EXTREMES(u8, uint8_t)
EXTREMES(i8, int8_t)
EXTREMES(u16, uint16_t)
EXTREMES(i16, int16_t)
EXTREMES(u32, uint32_t)
EXTREMES(i32, int32_t)
EXTREMES(u64, uint64_t)
EXTREMES(i64, int64_t)
FLOAT_EXTREMES(f32, float)
FLOAT_EXTREMES(f64, double)

/* clang-format on */

/* Knuth's sum of two, which also gives what rounding has taken from it. */
static inline void add_compensated(double *sum, double *error, double term)
{
    double total = *sum + term;
    double added = total - *sum;

    *error += (*sum - (total - added)) + (term - added);
    *sum = total;
}

static bool mean_down(struct fold_state state, const void *in, size_t width, size_t rows,
                      size_t stride)
{
    double *restrict sums = state.values;
    double *restrict errors = state.extras[FOLD_ERRORS];
    const double *restrict terms = in;

    for (size_t row = 0; row < rows; row++, terms += stride) {
        for (size_t i = 0; i < width; i++)
            add_compensated(&sums[i], &errors[i], terms[i]);
    }
    return true;
}

static bool mean_across(struct fold_state state, const void *in, size_t length, size_t rows)
{
    double *sums = state.values;
    double *errors = state.extras[FOLD_ERRORS];
    const double *terms = in;

    for (size_t row = 0; row < rows; row++, terms += length)
        add_compensated(&sums[row], &errors[row], sum_f64_row(0, terms, length));
    return true;
}

/* Welford's update. */
static bool std_down(struct fold_state state, const void *in, size_t width, size_t rows,
                     size_t stride)
{
    double *restrict means = state.values;
    double *restrict squares = state.extras[FOLD_SQUARES];
    double *restrict origins = state.extras[FOLD_ORIGINS];
    const double *restrict terms = in;

    if (origins && state.seen == 0 && rows > 0)
        memcpy(origins, terms, width * sizeof *terms);
    for (size_t row = 0; row < rows; row++, terms += stride) {
        double weight = 1 / (double)(state.seen + row + 1);

        for (size_t i = 0; i < width; i++) {
            double x = origins ? terms[i] - origins[i] : terms[i];
            double deviation = x - means[i];

            means[i] += deviation * weight;
            squares[i] += deviation * (x - means[i]);
        }
    }
    return true;
}

static inline double squared_deviations(const double *restrict terms, size_t length, double mean)
{
    size_t whole = length - length % LANES;
    double lanes[LANES] = {0};
    double sum = 0;

    for (size_t at = 0; at < whole; at += LANES) {
        for (size_t i = 0; i < LANES; i++)
            lanes[i] += (terms[at + i] - mean) * (terms[at + i] - mean);
    }
    for (size_t i = whole; i < length; i++)
        sum += (terms[i] - mean) * (terms[i] - mean);
    return whole > 0 ? sum_f64_row(sum, lanes, LANES) : sum;
}

/* Two passes over a row, and Chan's rule to join it to what has been seen. */
static bool std_across(struct fold_state state, const void *in, size_t length, size_t rows)
{
    double *means = state.values;
    double *squares = state.extras[FOLD_SQUARES];
    double *origins = state.extras[FOLD_ORIGINS];
    double share = (double)length / (double)(state.seen + length);
    double differences[STEP];

    for (size_t row = 0; row < rows; row++) {
        const double *terms = (const double *)in + row * length;

        if (origins) {
            origins[row] = state.seen == 0 ? terms[0] : origins[row];
            for (size_t i = 0; i < length; i++)
                differences[i] = terms[i] - origins[row];
            terms = differences;
        }

        double mean = sum_f64_row(0, terms, length) / (double)length;
        double shift = mean - means[row];
        means[row] += shift * share;
        squares[row] += squared_deviations(terms, length, mean);
        if (state.seen > 0)
            squares[row] += shift * shift * (double)state.seen * share;
    }
    return true;
}

#define ROW(op, from, state, name)                                         \
    {                                                                      \
        FOLD_##op, DTYPE_##from, DTYPE_##state, name##_down, name##_across \
    }
#define EXTREME_ROWS(type, name)                                        \
    ROW(MIN, type, type, min_##name), ROW(MAX, type, type, max_##name), \
        ROW(ARGMIN, type, type, argmin_##name), ROW(ARGMAX, type, type, argmax_##name)

FOLD_LOOPS = {
    EXTREME_ROWS(U8, u8),          EXTREME_ROWS(F32, f32),
    EXTREME_ROWS(F64, f64),        ROW(SUM, F32, F64, sum_f32),
    ROW(SUM, F64, F64, sum_f64),   ROW(MEAN, F64, F64, mean),
    ROW(STD, F64, F64, std),       ROW(SUM, U8, U16, sum_u8_u16),
    ROW(SUM, U8, U32, sum_u8_u32), ROW(SUM, U16, U32, sum_u16_u32),
    ROW(SUM, U8, U64, sum_u8),     ROW(SUM, U16, U64, sum_u16),
    ROW(SUM, U32, U64, sum_u32),   ROW(SUM, U64, U64, sum_u64),
    ROW(SUM, I8, I64, sum_i8),     ROW(SUM, I16, I64, sum_i16),
    ROW(SUM, I32, I64, sum_i32),   ROW(SUM, I64, I64, sum_i64),
    EXTREME_ROWS(I8, i8),          EXTREME_ROWS(U16, u16),
    EXTREME_ROWS(I16, i16),        EXTREME_ROWS(U32, u32),
    EXTREME_ROWS(I32, i32),        EXTREME_ROWS(U64, u64),
    EXTREME_ROWS(I64, i64),        {0},
};
