#include "kernels/array/fold.h"

#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"

#define FOLD_LOOPS static const struct fold_loops fold_loops_portable[]
#include "kernels/array/fold_loops.h"

/* Terms are converted this many at a time, within the level 1 cache. A long row is folded in parts
 * of this length, so it also decides the last bits of a sum. */
enum {
    STEP = 2048
};

static bool is_extreme(enum fold_op op)
{
    return op == FOLD_MIN || op == FOLD_MAX;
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
    if (is_extreme(op))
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
    if (is_extreme(op))
        return from;
    if (op == FOLD_SUM)
        return from == DTYPE_BOOL ? DTYPE_I64 : fold_state_type(op, from, UINT64_MAX);
    return nearest_looped(from) == DTYPE_F32 ? DTYPE_F32 : DTYPE_F64;
}

bool fold_ignores_zeros(enum fold_op op, enum dtype from)
{
    return op == FOLD_SUM || op == FOLD_MEAN || (op == FOLD_MAX && !dtype_is_signed(from));
}

/* Those for the kernel's own terms, or else for terms of the state's type. */
static const struct fold_loops *find_loops(const struct fold_kernel *kernel)
{
    const struct fold_loops *loops = fold_loops_portable;
    enum fold_op op = kernel->op == FOLD_MEAN ? FOLD_SUM : kernel->op;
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

static struct fold_state state_from(const struct fold_kernel *kernel, struct fold_state state,
                                    size_t index, uint64_t more_seen)
{
    return (struct fold_state){(char *)state.values + index * dtype_size(kernel->state),
                               state.squares ? state.squares + index : NULL,
                               state.seen + more_seen};
}

/* Sets states to what any term would replace. */
static void start(const struct fold_kernel *kernel, struct fold_state state, size_t count)
{
    size_t size = dtype_size(kernel->state);
    double bound = kernel->op == FOLD_MIN ? INFINITY : -INFINITY;

    if (!is_extreme(kernel->op) || count == 0) {
        memset(state.values, 0, count * size);
        if (state.squares)
            memset(state.squares, 0, count * sizeof *state.squares);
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

bool fold_down(const struct fold_kernel *kernel, struct fold_state state, const void *in,
               size_t width, size_t rows, size_t stride)
{
    const struct fold_loops *loops = find_loops(kernel);
    size_t batch = stride == width && width < STEP ? STEP / size_max(width, 1) : 1;
    double scratch[STEP];
    bool fits = true;

    if (width == 1 && stride == 1 && is_extreme(kernel->op) && loops->from == kernel->from) {
        if (state.seen == 0)
            start(kernel, state, 1);
        return loops->across(state, in, rows, 1);
    }
    if (state.seen == 0)
        start(kernel, state, width);
    if (loops->from == kernel->from)
        return loops->down(state, in, width, rows, stride);
    for (size_t row = 0; row < rows; row += batch) {
        size_t count = size_min(batch, rows - row);

        for (size_t at = 0; at < width; at += STEP) {
            size_t part = size_min(STEP, width - at);
            const void *terms =
                converted(kernel, loops, in, row * stride + at, part * count, scratch);

            fits &= loops->down(state_from(kernel, state, at, row), terms, part, count, part);
        }
    }
    return fits;
}

bool fold_across(const struct fold_kernel *kernel, struct fold_state state, const void *in,
                 size_t length, size_t rows)
{
    const struct fold_loops *loops = find_loops(kernel);
    size_t batch = length < STEP ? STEP / size_max(length, 1) : 1;
    double scratch[STEP];
    bool fits = true;

    start(kernel, state, rows);
    for (size_t row = 0; row < rows; row += batch) {
        size_t count = size_min(batch, rows - row);

        for (size_t at = 0; at < length; at += STEP) {
            size_t part = size_min(STEP, length - at);
            const void *terms =
                converted(kernel, loops, in, row * length + at, part * count, scratch);

            fits &= loops->across(state_from(kernel, state, row, at), terms, part, count);
        }
    }
    return fits;
}

/* From states that have been converted to f64. Adding 0 makes -0 into 0. */
static void finish_reals(enum fold_op op, struct fold_state state, double *values, size_t count)
{
    double seen = (double)state.seen;

    for (size_t i = 0; op == FOLD_MEAN && i < count; i++)
        values[i] /= seen;
    for (size_t i = 0; op == FOLD_STD && state.squares && i < count; i++)
        values[i] = sqrt(state.squares[i] / seen);
    for (size_t i = 0; is_extreme(op) && i < count; i++)
        values[i] += 0.0;
}

void fold_finish(const struct fold_kernel *kernel, struct fold_state state, size_t count,
                 enum dtype to, void *out)
{
    double values[STEP];

    if (kernel->op == FOLD_SUM || (is_extreme(kernel->op) && !dtype_is_float(kernel->state))) {
        convert(kernel->isa, to, out, kernel->state, state.values, count);
        return;
    }
    for (size_t at = 0; at < count; at += STEP) {
        struct fold_state part = state_from(kernel, state, at, 0);
        size_t step = size_min(STEP, count - at);

        convert(kernel->isa, DTYPE_F64, values, kernel->state, part.values, step);
        finish_reals(kernel->op, part, values, step);
        convert(kernel->isa, to, (char *)out + at * dtype_size(to), DTYPE_F64, values, step);
    }
}
