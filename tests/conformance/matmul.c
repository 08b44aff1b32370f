/* Products of odd sizes, transposed and accumulated, with B uploaded in uneven pieces. */
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "op/matmul/operation.h"
#include "tests/conformance/samples.h"

enum {
    RANDOM_TRIALS = 40,
    GPU_TRIALS = 10
};

/* Some pairs have code of their own on one kind of device alone. */
enum devices {
    ON_ALL,
    ON_GPU,
    ON_CPU
};

static const struct type {
    enum gemm_kind kind;
    enum dtype a_dtype;
    enum dtype b_dtype;
    enum devices devices;
} types[] = {
    {GEMM_F32, DTYPE_F32, DTYPE_F32},
    {GEMM_F32, DTYPE_F16, DTYPE_F32},
    {GEMM_F64, DTYPE_F64, DTYPE_F64},
    {GEMM_I16, DTYPE_U8, DTYPE_I8},
    {GEMM_I16, DTYPE_I8, DTYPE_U8},
    {GEMM_I16, DTYPE_U8, DTYPE_U8},
    {GEMM_I16, DTYPE_I8, DTYPE_I8},
    {GEMM_I64, DTYPE_I32, DTYPE_I64},
    {GEMM_F32, DTYPE_F16, DTYPE_F16, ON_GPU},
    {GEMM_F32, DTYPE_BF16, DTYPE_BF16, ON_GPU},
    /* Takes the kernels that widen, even where there is VNNI. */
    {GEMM_I16, DTYPE_I8, DTYPE_I16, ON_CPU},
};

struct trial {
    struct matmul_problem problem;
    struct gemm_job job; /* but for c */
    const char *b;
    const void *c_before;
    size_t c_size;
};

/* Its values are those of the type `within`. */
static void *random_array(enum dtype dtype, size_t count)
{
    double *values = allocate(count, sizeof *values);
    bool is_float = dtype_is_float(dtype);

    CHECK(values);
    for (size_t i = 0; i < count; i++)
        values[i] =
            is_float ? (double)test_random(1U << 30) * 0x1p-29 - 1 : (double)test_random(384) - 128;
    return samples_from(dtype, values, count);
}

static void upload(struct op_plan *plan, const char *b)
{
    const struct matmul_problem *problem = plan->problem;
    size_t rows = problem->b_transposed ? problem->columns : problem->depth;
    size_t row_size = problem->depth * problem->columns / rows * dtype_size(problem->b_dtype);

    for (size_t matrix = 0; matrix < problem->matrices; matrix++) {
        for (size_t row = 0, count; row < rows; row += count) {
            count = 1 + test_random(rows - row);
            CHECK(op_plan_upload(plan, matrix, row, count, b + (matrix * rows + row) * row_size) ==
                  0);
        }
    }
}

/* The result, or NULL if the backend does not support the problem. */
static void *multiply(struct engine *engine, const struct trial *trial)
{
    struct gemm_job job = trial->job;
    struct op_plan *plan = plan_on(engine, &matmul_operation, &trial->problem);

    if (!plan) {
        /* Every backend has f32, so there it can only have failed to open. */
        CHECK(trial->problem.kind != GEMM_F32);
        return NULL;
    }

    upload(plan, trial->b);
    job.c = guarded_new(trial->c_size);
    if (job.accumulate)
        memcpy(job.c, trial->c_before, trial->c_size);
    CHECK(op_plan_run(plan, &(struct matmul_job){job, trial->problem.matrices - 1, true}, 0) == 0);
    op_plan_free(plan);
    return job.c;
}

static double relative_norm(enum dtype dtype, const char *got, const char *expected, size_t size)
{
    size_t count = size / dtype_size(dtype);
    double *a = samples_to_doubles(dtype, got, count);
    double *b = samples_to_doubles(dtype, expected, count);
    double differences = 0;
    double squares = 0;

    for (size_t i = 0; i < count; i++) {
        differences += (a[i] - b[i]) * (a[i] - b[i]);
        squares += b[i] * b[i];
    }
    free(a);
    free(b);
    return differences == 0 ? 0 : sqrt(differences / squares);
}

static bool compare(const struct variant *variant, const struct trial *trial)
{
    /* By relative norm, for backends that are not exact. */
    static const double tolerances[GEMM_KINDS] = {[GEMM_F32] = 1e-5, [GEMM_F64] = 1e-13};
    double tolerance = tolerances[trial->problem.kind];
    enum dtype result = gemm_result_dtype(trial->problem.kind);
    void *got = multiply(variant->engine, trial);

    CHECK(got || !variant->exact);
    if (!got)
        return false;

    void *expected = multiply(variant->reference, trial);
    CHECK(expected);
    CHECK(variant->exact || tolerance == 0
              ? memcmp(got, expected, trial->c_size) == 0
              : relative_norm(result, got, expected, trial->c_size) <= tolerance);
    guarded_free(got, trial->c_size);
    guarded_free(expected, trial->c_size);
    return true;
}

static bool try_sizes(const struct variant *variant, const struct type *type, size_t rows,
                      size_t depth, size_t columns)
{
    enum dtype result = gemm_result_dtype(type->kind);
    struct trial trial = {.problem = {type->kind, 1 + test_random(2), depth, columns,
                                      test_random(2), rows, type->a_dtype, type->b_dtype}};
    struct gemm_job *job = &trial.job;

    *job = (struct gemm_job){.a_dtype = type->a_dtype,
                             .a_transposed = test_random(2),
                             .rows = rows,
                             .first = depth > GEMM_CHAIN ? test_random(2) * GEMM_CHAIN : 0,
                             .accumulate = test_random(2)};
    job->depth = depth - job->first;
    if (job->depth > GEMM_CHAIN && test_random(4) == 0)
        job->depth = size_round_down(job->depth, GEMM_CHAIN);

    size_t length = job->a_transposed ? rows : job->depth;
    job->a_stride = length + test_random(3);
    size_t a_count = (rows * job->depth / length - 1) * job->a_stride + length;
    size_t b_count = trial.problem.matrices * depth * columns;
    void *a = random_array(job->a_dtype, a_count);
    void *b = random_array(type->b_dtype, b_count);
    void *c = random_array(result, rows * columns);
    job->a = a;
    trial.b = b;
    trial.c_before = c;
    trial.c_size = rows * columns * dtype_size(result);

    bool compared = compare(variant, &trial);
    guarded_free(a, a_count * dtype_size(job->a_dtype));
    guarded_free(b, b_count * dtype_size(type->b_dtype));
    guarded_free(c, trial.c_size);
    return compared;
}

/* Every sum of two products of numbers at the edges of digits and of the type. */
static bool try_overflow(const struct variant *variant)
{
    static const int64_t edges[] = {
        0,
        1,
        -1,
        (1 << 22) - 1,
        -(1LL << 31),
        1LL << 32,
        3037000500,
        -(1LL << 44) - 1,
        1LL << 62,
        -0x123456789abcdef,
        INT64_MAX,
        -INT64_MAX,
        INT64_MIN,
    };
    enum {
        COUNT = COUNT_OF(edges),
        PAIRS = COUNT * COUNT
    };
    int64_t pairs[PAIRS][2];

    for (size_t i = 0; i < PAIRS; i++) {
        pairs[i][0] = edges[i / COUNT];
        pairs[i][1] = edges[i % COUNT];
    }

    struct trial trial = {
        .problem = {GEMM_I64, 1, 2, PAIRS, true, PAIRS, DTYPE_I64, DTYPE_I64},
        .job = {pairs, DTYPE_I64, 2, .rows = PAIRS, .depth = 2},
        .b = (const char *)pairs,
        .c_size = sizeof(int64_t) * PAIRS * PAIRS,
    };
    return compare(variant, &trial);
}

/* A B of one column has kernels of its own: for many rows, short or long, for a transposed A past
 * a strip of rows, and for rows of many chains. Whether A is transposed is left to chance. */
static size_t try_vectors(const struct variant *variant, const struct type *type)
{
    static const size_t sizes[][2] = {{70, 3},    {48, 64},   {37, 531}, {4111, 9}, {2, 8500},
                                      {11, 2100}, {9, 16700}, {7, 1024}, {18, 5120}};
    size_t comparisons = 0;

    for (size_t i = 0; i < 6 * COUNT_OF(sizes); i++)
        comparisons += try_sizes(variant, type, sizes[i / 6][0], sizes[i / 6][1], 1);
    return comparisons;
}

static size_t try_type(const struct variant *variant, const struct type *type)
{
    /* Past a block of rows, a block of columns, a chain, and what is worth threads. */
    static const size_t fixed[][3] = {{1, 1, 1},     {12, 256, 32}, {530, 19, 35},
                                      {2, 257, 600}, {5, 1031, 3},  {110, 300, 250}};
    size_t comparisons = 0;

    for (size_t i = 0; i < COUNT_OF(fixed) - (type->devices != ON_ALL); i++)
        comparisons += try_sizes(variant, type, fixed[i][0], fixed[i][1], fixed[i][2]);
    /* Past the longer chains of narrow integers, with each remainder of a step. */
    for (size_t i = 0; !variant->is_gpu && type->kind == GEMM_I16 && i < 8; i++)
        comparisons += try_sizes(variant, type, 7, 2047 + i, i % 2 ? 67 : 5);
    if (!variant->is_gpu && dtype_is_float(type->a_dtype))
        comparisons += try_vectors(variant, type);
    for (size_t i = 0; i < (variant->is_gpu ? GPU_TRIALS : RANDOM_TRIALS); i++) {
        size_t depth = 1 + test_random(i % 8 == 0 ? 600 : 40);

        comparisons += try_sizes(variant, type, 1 + i % 27, depth, 1 + test_random(70));
    }
    return comparisons;
}

size_t conform_matmul(const struct variant *variant)
{
    size_t comparisons = try_overflow(variant);

    for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
        if (type->devices != (variant->is_gpu ? ON_CPU : ON_GPU))
            comparisons += try_type(variant, type);
    }
    /* Enough for large tiles in more than one band, stored by fours and one by one. */
    for (size_t columns = 259; variant->is_gpu && columns <= 260; columns++)
        comparisons += try_sizes(variant, types, 1300, 21, columns);
    return comparisons;
}
