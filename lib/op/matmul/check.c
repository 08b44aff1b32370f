/* Checks every product of a GPU, on the thread that ran it, while other queues keep the card busy.
 *
 * The processor computes again the rows of floats that Freivalds's check suspects, and its result
 * replaces the card's. The card has failed only if the two differ by more than rounding can explain
 * in the worst case. So unusual data, such as infinities, costs time but raises no false alarm. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/check/check.h"
#include "kernels/array/convert.h"
#include "op/matmul/freivalds.h"
#include "stream/stored_payload.h"

/* Reading less takes less time than waking another thread. */
#define PARALLEL_SIZE MIB

/* Of B, read at a time. */
#define SLAB_SIZE (512 * KIB)

struct product_check {
    struct check check;
    struct freivalds *freivalds;

    /* These come with the processor's plan. */
    pthread_mutex_t lock;
    bool has_b;
    double *column_squares; /* of each matrix */
};

static int init(struct op_plan *plan)
{
    struct product_check *own = (struct product_check *)plan;

    pthread_mutex_init(&own->lock, NULL);
    own->freivalds = freivalds_new(plan->device->host.isa, plan->problem);
    return own->freivalds ? 0 : -1;
}

static void release(struct op_plan *plan)
{
    struct product_check *own = (struct product_check *)plan;

    freivalds_free(own->freivalds);
    free(own->column_squares);
    pthread_mutex_destroy(&own->lock);
}

static int upload(struct op_plan *plan, size_t matrix, size_t first, size_t count, const void *rows)
{
    freivalds_add(((struct product_check *)plan)->freivalds, matrix, (struct span){first, count},
                  matmul_problem_of(plan)->b_dtype, rows);
    return 0;
}

static double real_at(enum gemm_kind kind, const void *data, size_t index)
{
    return kind == GEMM_F32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* Gives some rows of a matrix B to the processor's plan, and adds up the squares of its columns. */
static int load_slab(struct product_check *own, struct op_plan *cpu, size_t matrix,
                     struct span rows, struct buffer *scratch)
{
    const struct matmul_problem *problem = cpu->problem;
    enum dtype operand = gemm_operand_dtype(problem->kind);
    size_t length = problem->b_transposed ? problem->depth : problem->columns;
    size_t count = rows.count * length;
    size_t size = dtype_size(problem->b_dtype);
    uint64_t offset = matrix * problem->depth * problem->columns + rows.first * length;
    double *squares = own->column_squares + matrix * problem->columns;

    if (buffer_prepare(scratch, count, DTYPE_MAX_SIZE + size) < 0)
        return -1;

    unsigned char *stored = scratch->data + count * DTYPE_MAX_SIZE;
    if (stored_payload_read(problem->b, offset * size, count * size, stored) < 0)
        return -1;
    convert(cpu->device->host.isa, operand, scratch->data, problem->b_dtype, stored, count);
    for (size_t row = 0; row < rows.count; row++) {
        for (size_t i = 0; i < length; i++) {
            double value = real_at(problem->kind, scratch->data, row * length + i);

            squares[problem->b_transposed ? rows.first + row : i] += value * value;
        }
    }
    return op_plan_upload(cpu, matrix, rows.first, rows.count, stored);
}

static int load_b(struct product_check *own, struct op_plan *cpu)
{
    const struct matmul_problem *problem = cpu->problem;
    struct resident_data layout = matmul_operation.resident(problem);
    size_t step = size_div_up(SLAB_SIZE, layout.row_size);
    struct buffer scratch = {0};

    free(own->column_squares);
    own->column_squares = allocate(problem->matrices * problem->columns, sizeof(double));

    int status = own->column_squares ? 0 : -1;
    for (size_t matrix = 0; status == 0 && matrix < layout.matrices; matrix++) {
        for (size_t row = 0; status == 0 && row < layout.rows; row += step)
            status = load_slab(own, cpu, matrix,
                               (struct span){row, size_min(layout.rows - row, step)}, &scratch);
    }
    buffer_free(&scratch);
    return status;
}

/* Most products never need it, so B is read again only now. */
static struct op_plan *processor_plan(struct product_check *own)
{
    struct op_plan *cpu = check_processor_plan(&own->check);

    pthread_mutex_lock(&own->lock);
    own->has_b = own->has_b || (cpu && load_b(own, cpu) == 0);

    bool is_ready = own->has_b;
    pthread_mutex_unlock(&own->lock);
    return is_ready ? cpu : NULL;
}

/* How far apart two sums of the same `depth` terms may be, given the norms of their factors. Each
 * addition may truncate, and subnormal numbers may be flushed to zero. Infinite if the factors are
 * not finite, or if a partial sum may overflow. */
static double worst_error(const struct matmul_problem *problem, double depth, double a_norm,
                          double b_norm)
{
    bool single = problem->kind == GEMM_F32;
    bool halves = problem->a_dtype == DTYPE_F16 && problem->b_dtype == DTYPE_F16;
    double relative = 2 * (depth + 2) * (single ? FLT_EPSILON : DBL_EPSILON) +
                      (single && problem->reduced ? 0x1p-8 : 0);
    double least = single ? FLT_MIN : DBL_MIN;
    double flushed = (halves ? 0x1p-14 : least) * sqrt(depth) * (a_norm + b_norm);

    if (!(a_norm * b_norm + a_norm + b_norm < (single ? FLT_MAX : DBL_MAX) / 2))
        return INFINITY;
    return relative * a_norm * b_norm + flushed + 4 * depth * least;
}

/* Squares may have underflowed. */
static double norm_of(double squares, size_t count)
{
    return sqrt(squares + (double)count * DBL_MIN);
}

static int judge_row(struct product_check *own, size_t matrix, const struct gemm_job *row,
                     const void *expected)
{
    const struct matmul_problem *problem = own->check.plan.problem;
    const double *b_squares = own->column_squares + matrix * problem->columns;
    double a_squares = 0;

    for (size_t term = 0; term < row->depth; term++) {
        double value = freivalds_term(row, term);

        a_squares += value * value;
    }
    for (size_t i = 0; i < problem->columns; i++) {
        double found = real_at(problem->kind, row->c, i);
        double right = real_at(problem->kind, expected, i);
        double error = worst_error(problem, (double)row->depth, norm_of(a_squares, row->depth),
                                   norm_of(b_squares[i], problem->depth));

        if (isfinite(error) && !(fabs(found - right) <= error))
            return check_fail(&own->check, "found %.9g, expected %.9g", found, right);
    }
    return 0;
}

static int recompute(struct product_check *own, struct matmul_job suspects, unsigned queue)
{
    const struct matmul_problem *problem = own->check.plan.problem;
    size_t row_size = problem->columns * dtype_size(gemm_result_dtype(problem->kind));
    struct op_plan *cpu = processor_plan(own);
    struct matmul_job again = suspects;
    struct buffer expected = {0};

    if (!cpu || buffer_prepare(&expected, again.gemm.rows, row_size) < 0)
        return -1;
    again.gemm.c = expected.data;

    int status = op_plan_run(cpu, &again, queue);
    for (size_t i = 0; status == 0 && i < again.gemm.rows; i++) {
        struct gemm_job row = matmul_job_rows(problem, suspects.gemm, i, 1);

        status = judge_row(own, suspects.matrix, &row, expected.data + i * row_size);
    }
    if (status == 0)
        memcpy(suspects.gemm.c, expected.data, expected.size);
    buffer_free(&expected);
    return status;
}

struct finished_job {
    struct product_check *own;
    struct matmul_job job;
    unsigned queue;
    size_t part_rows;
};

static int check_rows(void *context, size_t index, unsigned worker)
{
    const struct finished_job *finished = context;
    struct product_check *own = finished->own;
    const struct matmul_problem *problem = own->check.plan.problem;
    size_t matrix = finished->job.matrix;
    struct gemm_job rows = matmul_job_rows(problem, finished->job.gemm, index * finished->part_rows,
                                           finished->part_rows);
    struct span suspects = freivalds_suspects(own->freivalds, matrix, &rows);

    if (suspects.count == 0)
        return 0;
    if (!problem->b || !dtype_is_float(gemm_result_dtype(problem->kind)))
        return check_fail(&own->check, "found the wrong checksum in a row");
    rows = matmul_job_rows(problem, rows, suspects.first, suspects.count);
    return recompute(own, (struct matmul_job){rows, matrix},
                     finished->job.alone ? worker : finished->queue);
}

static int run_and_check(struct product_check *own, const struct matmul_job *job, unsigned queue)
{
    const struct op_plan *plan = &own->check.plan;
    const struct matmul_problem *problem = plan->problem;
    const struct gemm_job *gemm = &job->gemm;
    size_t size = gemm->rows * (gemm->depth + problem->columns) * sizeof(float);
    struct pool *pool = job->alone && size >= PARALLEL_SIZE ? plan->device->host.pool : NULL;
    size_t rows = size_min(size_div_up(gemm->rows, pool ? pool_threads(pool) : 1), FREIVALDS_ROWS);

    if (check_run_on_gpu(&own->check, job, queue) < 0)
        return -1;
    check_count(&own->check, 2.0 * (double)(gemm->rows * gemm->depth) * (double)problem->columns /
                                 matmul_flops(problem));
    return pool_run(pool, size_div_up(gemm->rows, rows), check_rows,
                    &(struct finished_job){own, *job, queue, rows});
}

static void add_results(enum gemm_kind kind, void *c, const void *sums, size_t count)
{
    for (size_t i = 0; kind == GEMM_F32 && i < count; i++)
        ((float *)c)[i] += ((const float *)sums)[i];
    for (size_t i = 0; kind == GEMM_F64 && i < count; i++)
        ((double *)c)[i] += ((const double *)sums)[i];
    for (size_t i = 0; kind == GEMM_I16 && i < count; i++)
        ((int32_t *)c)[i] += ((const int32_t *)sums)[i];
    for (size_t i = 0; kind == GEMM_I64 && i < count; i++)
        ((int64_t *)c)[i] = gemm_add_i64(((int64_t *)c)[i], ((const int64_t *)sums)[i]);
}

/* The card never accumulates. Then C crosses the bus once, and only checked sums are added. */
static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct product_check *own = (struct product_check *)plan;
    const struct matmul_problem *problem = plan->problem;
    struct matmul_job job = *(const struct matmul_job *)data;
    size_t count = job.gemm.rows * problem->columns;
    struct buffer *sums = &own->check.scratch[queue];
    void *c = job.gemm.c;

    if (!job.gemm.accumulate)
        return run_and_check(own, &job, queue);
    if (buffer_prepare(sums, count, dtype_size(gemm_result_dtype(problem->kind))) < 0)
        return -1;
    job.gemm.c = sums->data;
    job.gemm.accumulate = false;
    if (run_and_check(own, &job, queue) < 0)
        return -1;
    add_results(problem->kind, c, sums->data, count);
    return 0;
}

const struct implementation matmul_check = {
    .plan_size = sizeof(struct product_check),
    .init = init,
    .release = release,
    .upload = upload,
    .run = run,
};
