/* Folds and maps give the portable code's bits. tests/tfold.bats and tests/tmap.bats hold that to
 * NumPy. */
#include <string.h>

#include "base/size.h"
#include "kernels/array/fold.h"
#include "kernels/array/map.h"
#include "tests/conformance/samples.h"

static const size_t lengths[] = {1, 3, 16, 33, 127, 2500};

static void *random_values(enum dtype dtype, size_t count)
{
    double *values = allocate(count, sizeof *values);

    CHECK(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)test_random(20000) / 77 - 100;
    return samples_from(dtype, values, count);
}

static void fold_with(const struct fold_kernel *kernel, const void *in, size_t length, size_t rows,
                      bool across, void *out)
{
    size_t count = across ? rows : length;
    struct fold_state state = {guarded_new(count * dtype_size(kernel->state))};

    for (unsigned i = 0; i < fold_extra_count(kernel); i++)
        state.extras[i] = guarded_new(count * sizeof(double));
    CHECK(across ? fold_across(kernel, state, in, length, rows)
                 : fold_down(kernel, state, in, length, rows, length));
    state.seen = across ? length : rows;
    fold_finish(kernel, state, count, FOLD_RESULTS, fold_result_type(kernel->op, kernel->from),
                out);
    guarded_free(state.values, count * dtype_size(kernel->state));
    for (unsigned i = 0; i < fold_extra_count(kernel); i++)
        guarded_free(state.extras[i], count * sizeof(double));
}

static void compare_fold(enum isa isa, enum fold_op op, enum dtype from, size_t length, bool across)
{
    const size_t rows = 5;
    size_t size = (across ? rows : length) * dtype_size(fold_result_type(op, from));
    struct fold_kernel narrow = {isa, op, from, fold_state_type(op, from, across ? length : rows)};
    struct fold_kernel wide = {ISA_PORTABLE, op, from, fold_state_type(op, from, UINT64_MAX)};
    void *in = random_values(from, rows * length);
    void *got = guarded_new(size);
    void *expected = guarded_new(size);

    fold_with(&narrow, in, length, rows, across, got);
    fold_with(&wide, in, length, rows, across, expected);
    CHECK(memcmp(got, expected, size) == 0);
    guarded_free(in, rows * length * dtype_size(from));
    guarded_free(got, size);
    guarded_free(expected, size);
}

static void map_with(const struct map_loops *loops, enum map_op op, void *values, size_t count,
                     const void *operands, bool uniform)
{
    if (op == MAP_SQRT || op == MAP_LOG || op == MAP_POW)
        loops->apply(MAP_ABS, values, values, count, NULL, true);
    if (map_takes_rows(op))
        loops->apply_to_rows(op, values, count, 1);
    else
        loops->apply(op, values, values, count, operands, uniform);
}

static void compare_map(enum isa isa, enum map_op op, enum dtype dtype, size_t count, bool uniform)
{
    size_t size = count * dtype_size(dtype);
    void *operands = random_values(dtype, count);
    void *got = random_values(dtype, count);
    void *expected = memcpy(guarded_new(size), got, size);

    map_with(map_loops_for(isa, dtype), op, got, count, operands, uniform);
    map_with(map_loops_for(ISA_PORTABLE, dtype), op, expected, count, operands, uniform);
    CHECK(memcmp(got, expected, size) == 0);
    guarded_free(operands, size);
    guarded_free(got, size);
    guarded_free(expected, size);
}

size_t conform_elementwise(const struct variant *variant)
{
    size_t comparisons = 0;

    for (size_t i = 0; variant->exact && i < 2 * COUNT_OF(lengths); i++) {
        for (enum fold_op op = FOLD_SUM; op <= FOLD_ARGMAX; op++) {
            for (enum dtype from = DTYPE_BOOL; from < DTYPE_COUNT; from++, comparisons++)
                compare_fold(variant->isa, op, from, lengths[i / 2], i % 2);
        }
        for (enum map_op op = MAP_ADD; op <= MAP_SOFTMAX; op++) {
            for (enum dtype dtype = DTYPE_F32; dtype <= DTYPE_F64; dtype++, comparisons++)
                compare_map(variant->isa, op, dtype, lengths[i / 2], i % 2);
        }
    }
    return comparisons;
}
