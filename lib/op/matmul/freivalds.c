#include "op/matmul/freivalds.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "kernels/array/convert.h"
#include "kernels/array/random.h"
#include "kernels/matmul/project.h"

enum {
    TERMS_STEP = 512 /* of a transposed B, that a thread sums before it takes the lock */
};

struct freivalds {
    enum isa isa;
    struct matmul_problem problem;
    struct projection x;
    struct projection b_x; /* for each matrix and term */
    pthread_mutex_t lock;  /* for `b_x`, if B is transposed */
};

static int projection_init(struct projection *vector, size_t length, enum gemm_kind kind)
{
    vector->values = allocate(length, sizeof *vector->values);
    vector->squares = allocate(length, sizeof *vector->squares);
    vector->words = kind == GEMM_I64 ? allocate(length, sizeof *vector->words) : NULL;
    return vector->values && vector->squares && (vector->words || kind != GEMM_I64) ? 0 : -1;
}

static void projection_free(struct projection *vector)
{
    free(vector->values);
    free(vector->squares);
    free(vector->words);
}

/* No factor is small, and no word is even, so that every element counts. With signs alone, two
 * elements that were swapped would cancel half of the time. */
static void draw(struct projection x, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        uint64_t bits = random_bits(0, i);
        double size = 0.5 + (double)(bits >> 12) * 0x1p-53;

        x.values[i] = bits & 2 ? size : -size;
        x.squares[i] = size * size;
        if (x.words)
            x.words[i] = bits | 1;
    }
}

struct freivalds *freivalds_new(enum isa isa, const struct matmul_problem *problem)
{
    struct freivalds *freivalds = allocate(1, sizeof *freivalds);

    if (!freivalds)
        return NULL;
    *freivalds = (struct freivalds){isa, *problem, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (projection_init(&freivalds->x, problem->columns, problem->kind) < 0 ||
        projection_init(&freivalds->b_x, problem->matrices * problem->depth, problem->kind) < 0) {
        freivalds_free(freivalds);
        return NULL;
    }
    draw(freivalds->x, problem->columns);
    return freivalds;
}

void freivalds_free(struct freivalds *freivalds)
{
    if (!freivalds)
        return;
    projection_free(&freivalds->x);
    projection_free(&freivalds->b_x);
    pthread_mutex_destroy(&freivalds->lock);
    free(freivalds);
}

/* Each stored row is a column, and adds to every term. */
static void add_columns(struct freivalds *freivalds, struct stored_rows columns,
                        struct projection x, struct projection b_x)
{
    double values[TERMS_STEP] = {0};
    double squares[TERMS_STEP] = {0};
    uint64_t words[TERMS_STEP] = {0};

    project(freivalds->isa, columns, true, x,
            (struct projection){values, squares, b_x.words ? words : NULL});
    pthread_mutex_lock(&freivalds->lock);
    for (size_t i = 0; i < columns.length; i++) {
        b_x.values[i] += values[i];
        b_x.squares[i] += squares[i];
        if (b_x.words)
            b_x.words[i] += words[i];
    }
    pthread_mutex_unlock(&freivalds->lock);
}

void freivalds_add(struct freivalds *freivalds, size_t matrix, struct span rows, enum dtype dtype,
                   const void *data)
{
    size_t depth = freivalds->problem.depth;
    size_t columns = freivalds->problem.columns;
    struct projection b_x = projection_from(freivalds->b_x, matrix * depth);

    if (!freivalds->problem.b_transposed) {
        project(freivalds->isa, (struct stored_rows){data, dtype, columns, rows.count, columns},
                false, freivalds->x, projection_from(b_x, rows.first));
        return;
    }
    for (size_t term = 0; term < depth; term += TERMS_STEP) {
        struct stored_rows part = {(const char *)data + term * dtype_size(dtype), dtype, depth,
                                   rows.count, size_min(depth - term, TERMS_STEP)};

        add_columns(freivalds, part, projection_from(freivalds->x, rows.first),
                    projection_from(b_x, term));
    }
}

/* The likely difference in a row, as a share of its scale: the norm of its results plus that of
 * their terms. Errors that cancel grow with the root of the depth. Those of equal terms grow with
 * the depth itself, and so, four times as fast, do those of tensor cores, which truncate. Each
 * factor is several times what such sums show. */
static double likely_error(const struct matmul_problem *problem, size_t depth)
{
    const double tf32 = 2.5e-3;
    double cancelling = 8 * sqrt((double)depth);
    double growing = (double)depth / 4;

    /* These allow for the check's own rounding. */
    if (problem->kind == GEMM_F64)
        return 0x1p-50 * (cancelling + growing);
    if (problem->kind != GEMM_F32)
        return 0x1p-51 * (cancelling + sqrt((double)problem->columns));

    bool narrow = dtype_size(problem->a_dtype) <= 2 && dtype_size(problem->b_dtype) <= 2;
    return 0x1p-24 * (cancelling + (narrow || problem->reduced ? 4 * growing : growing)) +
           (problem->reduced ? tf32 : 0);
}

double freivalds_term(const struct gemm_job *job, size_t term)
{
    size_t step = (job->a_transposed ? job->a_stride : 1) * dtype_size(job->a_dtype);
    double value;

    convert(ISA_PORTABLE, DTYPE_F64, &value, job->a_dtype, (const char *)job->a + term * step, 1);
    return value;
}

static bool has_overflow(const int64_t *row, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (row[i] == GEMM_OVERFLOW)
            return true;
    }
    return false;
}

static bool is_all_nan(enum gemm_kind kind, const void *row, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!isnan(kind == GEMM_F32 ? ((const float *)row)[i] : ((const double *)row)[i]))
            return false;
    }
    return true;
}

/* One row's element of a projection. */
struct row_sums {
    double value;
    double square;
    uint64_t word;
};

static bool a_row_has_nan(const struct gemm_job *row)
{
    for (size_t term = 0; term < row->depth; term++) {
        if (isnan(freivalds_term(row, term)))
            return true;
    }
    return false;
}

static bool row_passes(const struct freivalds *freivalds, const struct gemm_job *row, double error,
                       struct row_sums expected, struct row_sums found)
{
    const struct matmul_problem *problem = &freivalds->problem;
    double scale = sqrt(expected.square) + sqrt(found.square);

    /* Missing values are common, so rows that have them should not all be suspect. */
    if (isnan(expected.value))
        return is_all_nan(problem->kind, row->c, problem->columns) && a_row_has_nan(row);

    /* An overflow fails the whole product, so it need only be possible. By Cauchy and Schwarz, no
     * sum is more than twice this root. */
    if (problem->kind == GEMM_I64 && has_overflow(row->c, problem->columns))
        return sqrt((double)row->depth * expected.square) >= 0x1p61;
    return isfinite(scale) && fabs(found.value - expected.value) <= error * scale &&
           found.word == expected.word;
}

struct span freivalds_suspects(const struct freivalds *freivalds, size_t matrix,
                               const struct gemm_job *job)
{
    const struct matmul_problem *problem = &freivalds->problem;
    double values[2][FREIVALDS_ROWS] = {0};
    double squares[2][FREIVALDS_ROWS] = {0};
    uint64_t words[2][FREIVALDS_ROWS] = {0};
    bool wide = problem->kind == GEMM_I64;
    struct stored_rows a = {job->a, job->a_dtype, job->a_stride,
                            job->a_transposed ? job->depth : job->rows,
                            job->a_transposed ? job->rows : job->depth};
    struct stored_rows c = {job->c, gemm_result_dtype(problem->kind), problem->columns, job->rows,
                            problem->columns};
    double error = likely_error(problem, job->depth);
    struct span suspects = {0};

    project(freivalds->isa, c, false, freivalds->x,
            (struct projection){values[1], squares[1], wide ? words[1] : NULL});
    project(freivalds->isa, a, job->a_transposed,
            projection_from(freivalds->b_x, matrix * problem->depth + job->first),
            (struct projection){values[0], squares[0], wide ? words[0] : NULL});
    for (size_t i = 0; i < job->rows; i++) {
        struct gemm_job row = matmul_job_rows(problem, *job, i, 1);

        if (row_passes(freivalds, &row, error,
                       (struct row_sums){values[0][i], squares[0][i], words[0][i]},
                       (struct row_sums){values[1][i], squares[1][i], words[1][i]}))
            continue;
        suspects.first = suspects.count > 0 ? suspects.first : i;
        suspects.count = i + 1 - suspects.first;
    }
    return suspects;
}
