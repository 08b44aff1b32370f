#include "kernels/array/fold.h"

#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"

#define FOLD_LOOPS static const struct fold_loops fold_loops_portable[]
#include "kernels/array/fold_loops.h"

static bool keeps_extreme(enum fold_op op)
{
    return op == FOLD_MIN || op == FOLD_MAX || fold_finds_position(op);
}

/* The type that has loops, and holds every value of this one. */
static enum dtype nearest_looped(enum dtype dtype)
{
    if (dtype == DTYPE_F16 || dtype == DTYPE_BF16)
        return DTYPE_F32;
    return dtype == DTYPE_BOOL ? DTYPE_U8 : dtype;
}

enum dtype fold_state_type(enum fold_op op, enum dtype from, uint64_t terms)
{
    if (keeps_extreme(op))
        return nearest_looped(from);
    if (op == FOLD_STD || dtype_is_float(from) || (op == FOLD_MEAN && dtype_size(from) > 2))
        return DTYPE_F64;
    if (dtype_is_signed(from))
        return DTYPE_I64;

    /* Adding frames is bound by the memory that their sums take. */
    uint64_t largest = UINT64_MAX >> (64 - 8 * dtype_size(from));
    if (dtype_size(from) == 1 && terms <= UINT16_MAX / largest)
        return DTYPE_U16;
    return dtype_size(from) <= 2 && terms <= UINT32_MAX / largest ? DTYPE_U32 : DTYPE_U64;
}

enum dtype fold_result_type(enum fold_op op, enum dtype from)
{
    if (keeps_extreme(op))
        return fold_finds_position(op) ? DTYPE_I64 : from;
    if (op == FOLD_SUM)
        return from == DTYPE_BOOL ? DTYPE_I64 : fold_state_type(op, from, UINT64_MAX);
    return nearest_looped(from) == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64;
}

bool fold_ignores_zeros(enum fold_op op, enum dtype from)
{
    return op == FOLD_SUM || op == FOLD_MEAN || (op == FOLD_MAX && !dtype_is_signed(from));
}

unsigned fold_extra_count(const struct fold_kernel *kernel)
{
    bool is_wide = fold_result_type(FOLD_MEAN, kernel->from) == DTYPE_F64 &&
                   dtype_size(kernel->from) > sizeof(int16_t);

    if (kernel->op == FOLD_STD)
        return is_wide ? 2 : 1;
    return kernel->op == FOLD_MEAN ? is_wide : fold_finds_position(kernel->op);
}

/* Those for the kernel's own terms, or else for terms of the state's type. */
static const struct fold_loops *find_loops(const struct fold_kernel *kernel)
{
    const struct fold_loops *loops = fold_loops_portable;
    enum fold_op op =
        kernel->op == FOLD_MEAN && fold_extra_count(kernel) == 0 ? FOLD_SUM : kernel->op;
    enum dtype from = nearest_looped(kernel->from);

#ifdef __x86_64__
    if (isa_allows(kernel->isa, ISA_AVX2))
        loops = fold_loops_avx2;
#endif
    if (op == FOLD_STD || (kernel->state == DTYPE_F64 && !dtype_is_float(from)))
        from = DTYPE_F64;
    while (loops->op != op || loops->from != from || loops->state != kernel->state)
        loops++;
    return loops;
}

struct fold_state fold_state_from(const struct fold_kernel *kernel, struct fold_state state,
                                  size_t index)
{
    state.values = (char *)state.values + index * dtype_size(kernel->state);
    for (size_t i = 0; i < FOLD_MAX_EXTRAS && state.extras[i]; i++)
        state.extras[i] = (char *)state.extras[i] + index * sizeof(double);
    return state;
}

static struct fold_state state_after(const struct fold_kernel *kernel, struct fold_state state,
                                     size_t index, uint64_t more_seen)
{
    state.seen += more_seen;
    return fold_state_from(kernel, state, index);
}

/* Sets states to what any term would replace, or equal. */
static void start(const struct fold_kernel *kernel, struct fold_state state, size_t count)
{
    size_t size = dtype_size(kernel->state);
    double bound = kernel->op == FOLD_MIN || kernel->op == FOLD_ARGMIN ? INFINITY : -INFINITY;

    for (size_t i = 0; i < FOLD_MAX_EXTRAS && state.extras[i]; i++)
        memset(state.extras[i], 0, count * sizeof(double));
    if (!keeps_extreme(kernel->op) || count == 0) {
        memset(state.values, 0, count * size);
        return;
    }
    convert(ISA_PORTABLE, kernel->state, state.values, DTYPE_F64, &bound, 1);
    for (size_t done = 1; done < count; done *= 2)
        memcpy((char *)state.values + done * size, state.values,
               size_min(done, count - done) * size);
}

static const void *converted(const struct fold_kernel *kernel, const struct fold_loops *loops,
                             const void *in, size_t offset, size_t count, double *scratch)
{
    in = (const char *)in + offset * dtype_size(kernel->from);
    if (loops->from == kernel->from)
        return in;
    convert(kernel->isa, loops->from, scratch, kernel->from, in, count);
    return scratch;
}

/* Folds rows of `length` terms into states that have been started. */
static bool add_rows(const struct fold_kernel *kernel, struct fold_state state, const void *in,
                     size_t length, size_t rows)
{
    const struct fold_loops *loops = find_loops(kernel);
    size_t batch = length < STEP ? STEP / size_max(length, 1) : 1;
    double scratch[STEP];
    bool fits = true;

    for (size_t row = 0; row < rows; row += batch) {
        size_t count = size_min(batch, rows - row);

        for (size_t at = 0; at < length; at += STEP) {
            size_t part = size_min(STEP, length - at);
            const void *terms =
                converted(kernel, loops, in, row * length + at, part * count, scratch);

            fits &= loops->across(state_after(kernel, state, row, at), terms, part, count);
        }
    }
    return fits;
}

bool fold_down(const struct fold_kernel *kernel, struct fold_state state, const void *in,
               size_t width, size_t rows, size_t stride)
{
    const struct fold_loops *loops = find_loops(kernel);
    size_t batch = stride == width && width < STEP ? STEP / size_max(width, 1) : 1;
    double scratch[STEP];
    bool fits = true;

    if (state.seen == 0)
        start(kernel, state, width);
    if (width == 1 && stride == 1 && keeps_extreme(kernel->op))
        return add_rows(kernel, state, in, rows, 1);
    if (loops->from == kernel->from)
        return loops->down(state, in, width, rows, stride);
    for (size_t row = 0; row < rows; row += batch) {
        size_t count = size_min(batch, rows - row);

        for (size_t at = 0; at < width; at += STEP) {
            size_t part = size_min(STEP, width - at);
            const void *terms =
                converted(kernel, loops, in, row * stride + at, part * count, scratch);

            fits &= loops->down(state_after(kernel, state, at, row), terms, part, count, part);
        }
    }
    return fits;
}

bool fold_across(const struct fold_kernel *kernel, struct fold_state state, const void *in,
                 size_t length, size_t rows)
{
    start(kernel, state, rows);
    return add_rows(kernel, state, in, length, rows);
}

/* These three take the values of states, converted to f64. */

static void finish_means(struct fold_state state, bool divides, double *values, size_t count)
{
    const double *errors = state.extras[FOLD_ERRORS];

    /* The error of a sum that is infinite is NaN. */
    for (size_t i = 0; errors && i < count; i++)
        values[i] += isfinite(errors[i]) ? errors[i] : 0;
    for (size_t i = 0; divides && i < count; i++)
        values[i] /= (double)state.seen;
}

static void finish_deviations(struct fold_state state, bool divides, double *values, size_t count)
{
    const double *squares = state.extras[FOLD_SQUARES];
    const double *origins = state.extras[FOLD_ORIGINS];

    for (size_t i = 0; divides && squares && i < count; i++)
        values[i] = sqrt(squares[i] / (double)state.seen);
    for (size_t i = 0; !divides && origins && i < count; i++)
        values[i] += origins[i];
}

/* Adding 0 makes -0 into 0. */
static void finish_extremes(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] += 0.0;
}

void fold_finish(const struct fold_kernel *kernel, struct fold_state state, size_t count,
                 enum fold_output output, enum dtype to, void *out)
{
    enum fold_op op = kernel->op;
    double values[STEP];

    if (output == FOLD_SECOND_PARTIAL || (output == FOLD_RESULTS && fold_finds_position(op))) {
        convert(kernel->isa, to, out, op == FOLD_STD ? DTYPE_F64 : DTYPE_I64, state.extras[0],
                count);
        return;
    }
    if (op == FOLD_SUM || (keeps_extreme(op) && !dtype_is_float(kernel->state))) {
        convert(kernel->isa, to, out, kernel->state, state.values, count);
        return;
    }
    for (size_t at = 0; at < count; at += STEP) {
        struct fold_state part = fold_state_from(kernel, state, at);
        size_t step = size_min(STEP, count - at);

        convert(kernel->isa, DTYPE_F64, values, kernel->state, part.values, step);
        if (op == FOLD_MEAN)
            finish_means(part, output == FOLD_RESULTS, values, step);
        else if (op == FOLD_STD)
            finish_deviations(part, output == FOLD_RESULTS, values, step);
        else
            finish_extremes(values, step);
        convert(kernel->isa, to, (char *)out + at * dtype_size(to), DTYPE_F64, values, step);
    }
}
