/* Products on a GPU: tiles of A are uploaded and multiplied by B, and tiles of the result are
 * fetched. No job accumulates: check.c adds the sums once it has checked them. */
#include <stdlib.h>

#include "kernels/matmul/gpu/matmul_i64.h"
#include "op/matmul/gpu_panels.h"

enum {
    /* Against a wide B, four rows of tiles of 128 have work for every multiprocessor. */
    EFFICIENT_ROWS = 512,

    /* One thread adds all the terms of an element, and a display's driver ends long kernels. */
    I64_DEPTH = 4096,
};

struct gpu_plan {
    struct op_plan plan;
    const struct matmul_problem *problem;
    enum dtype a_dtype; /* on the device */
    enum dtype b_dtype;
    struct gpu_panels *b;
    struct buffer packed[GPU_MAX_QUEUES]; /* the host's memory for each queue */
};

static unsigned features(const void *problem)
{
    enum gemm_kind kind = ((const struct matmul_problem *)problem)->kind;

    if (kind == GEMM_I64)
        return FEATURE_I64;
    return FEATURE_BLAS | (kind == GEMM_F64 ? FEATURE_F64 : 0);
}

/* Narrow operands stay narrow, for the bus and for tensor cores. */
static enum dtype device_dtype(const struct matmul_problem *problem, enum dtype own)
{
    if (problem->kind == GEMM_I16)
        return own == DTYPE_I8 ? DTYPE_I8 : DTYPE_U8;
    if (problem->kind == GEMM_F32 && problem->a_dtype == problem->b_dtype && dtype_is_float(own))
        return own;
    return gemm_operand_dtype(problem->kind);
}

static void release(struct op_plan *plan)
{
    struct gpu_plan *own = (struct gpu_plan *)plan;

    gpu_panels_free(own->b);
    for (size_t i = 0; i < GPU_MAX_QUEUES; i++)
        buffer_free(&own->packed[i]);
}

static int init(struct op_plan *plan)
{
    struct gpu_plan *own = (struct gpu_plan *)plan;
    const struct matmul_problem *problem = plan->problem;

    gpu_expect_products(plan->device);
    own->problem = problem;
    own->a_dtype = device_dtype(problem, problem->a_dtype);
    own->b_dtype = device_dtype(problem, problem->b_dtype);
    own->b = gpu_panels_new(plan->device, problem, own->b_dtype);
    return own->b ? 0 : -1;
}

static int upload(struct op_plan *plan, size_t matrix, size_t first, size_t count, const void *rows)
{
    return gpu_panels_upload(((struct gpu_plan *)plan)->b, matrix, (struct span){first, count},
                             rows);
}

enum {
    ROWS,
    TERMS,
    COLUMNS
};

enum {
    PART_A,
    PART_B,
    PART_C
};

/* A job on one queue. */
struct work {
    struct gpu_plan *plan;
    size_t matrix;
    struct gemm_job job;
    struct buffer *packed;
    struct gpu_queue *queue;
    struct gpu_tile tile;
};

static size_t result_size(const struct gpu_plan *plan)
{
    return dtype_size(gemm_result_dtype(plan->problem->kind));
}

static void tile_sizes(const void *context, const size_t *extents, size_t *sizes)
{
    const struct work *work = context;
    const struct gpu_plan *plan = work->plan;

    sizes[PART_A] =
        gpu_matrix_size(plan->a_dtype, extents[ROWS], extents[TERMS], work->job.a_transposed);
    if (!gpu_panels_are_resident(plan->b))
        sizes[PART_B] = gpu_matrix_size(plan->b_dtype, extents[TERMS], extents[COLUMNS],
                                        plan->problem->b_transposed);
    sizes[PART_C] = extents[ROWS] * extents[COLUMNS] * result_size(plan);
}

static const void *a_at(const struct gemm_job *job, size_t row, size_t term)
{
    size_t index = job->a_transposed ? term * job->a_stride + row : row * job->a_stride + term;

    return (const char *)job->a + index * dtype_size(job->a_dtype);
}

static int send_a(const struct work *work, struct span rows, struct span terms,
                  struct gpu_matrix *a)
{
    const struct gemm_job *job = &work->job;
    struct gpu_lines lines = {a_at(job, rows.first, terms.first), job->a_dtype, job->a_stride,
                              job->a_transposed ? terms.count : rows.count,
                              job->a_transposed ? rows.count : terms.count};

    *a = (struct gpu_matrix){work->tile.parts[PART_A], work->plan->a_dtype,
                             size_round_up(lines.length, GPU_STRIDE_UNIT), job->a_transposed};
    return gpu_write_lines(work->queue, a->region, a->dtype, a->stride, lines,
                           work->plan->plan.device->host.isa, work->packed);
}

static void multiply_i64(struct gpu_queue *queue, const struct gpu_product *product)
{
    const struct gpu_matrix *a = &product->a;
    const struct gpu_matrix *b = &product->b;
    struct matmul_i64_arguments arguments = {
        .depth = (uint)product->depth,
        .columns = (uint)product->columns,
        .a_row_step = (uint)(a->transposed ? 1 : a->stride),
        .a_term_step = (uint)(a->transposed ? a->stride : 1),
        .b_term_step = (uint)(b->transposed ? 1 : b->stride),
        .b_column_step = (uint)(b->transposed ? b->stride : 1),
        .accumulate = product->accumulate,
    };

    gpu_launch(queue, &(struct gpu_launch){"matmul_i64",
                                           product->rows * product->columns,
                                           &arguments,
                                           sizeof arguments,
                                           {a->region, b->region, product->c.region},
                                           product->depth});
}

/* One tile of the result. `product` still has the A of the tile to its left. */
static int multiply_tile(const struct work *work, struct span rows, struct span columns,
                         struct gpu_product *product)
{
    const struct gpu_plan *plan = work->plan;
    const struct gemm_job *job = &work->job;
    size_t size = result_size(plan);
    size_t stride = plan->problem->columns * size;
    struct span all = {0, job->depth};

    product->rows = rows.count;
    product->columns = columns.count;
    product->c = (struct gpu_matrix){
        gpu_part(work->tile.parts[PART_C], 0, rows.count * columns.count * size),
        gemm_result_dtype(plan->problem->kind), columns.count};
    for (struct span terms = {0}; gpu_next_part(&terms, all, work->tile.extents[TERMS]);) {
        struct gpu_b_block block = {work->matrix, {job->first + terms.first, terms.count}, columns};
        bool has_a = columns.first > 0 && terms.count == job->depth;
        if ((!has_a && send_a(work, rows, terms, &product->a) < 0) ||
            gpu_panels_get(plan->b, block, work->queue, work->tile.parts[PART_B], work->packed,
                           &product->b) < 0)
            return -1;
        product->depth = terms.count;
        product->accumulate = terms.first > 0;
        (plan->problem->kind == GEMM_I64 ? multiply_i64 : gpu_multiply)(work->queue, product);
    }
    gpu_read_rows(work->queue, product->c.region,
                  (char *)job->c + rows.first * stride + columns.first * size, rows.count, stride);
    return 0;
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    struct work *work = context;
    const struct gpu_panels *b = work->plan->b;
    const struct matmul_problem *problem = work->plan->problem;
    size_t unit = gpu_panels_are_resident(b) ? GPU_ALIGNMENT : GPU_STRIDE_UNIT;
    size_t depth = size_min(work->job.depth, problem->kind == GEMM_I64 ? I64_DEPTH : GEMM_SPAN);
    struct gpu_product product = {.reduced = problem->reduced};
    struct span all = {0, work->job.rows};
    const size_t *extents = work->tile.extents;

    work->queue = queue;
    work->tile = (struct gpu_tile){{all.count, depth, gpu_panels_reach(b, 0)}, {1, unit, unit}};
    gpu_tile_fit(&work->tile, queue, room, tile_sizes, work);
    for (struct span rows = {0}; gpu_next_part(&rows, all, extents[ROWS]);) {
        for (struct span columns = {0}; columns.first < problem->columns;
             columns.first += columns.count) {
            columns.count = size_min(extents[COLUMNS], gpu_panels_reach(b, columns.first));
            if (multiply_tile(work, rows, columns, &product) < 0)
                return -1;
        }
    }
    return 0;
}

/* A job in shares of its rows, so that one's transfers overlap another's arithmetic. */
struct division {
    struct work whole;
    size_t rows;
};

static int run_share(void *context, size_t index, struct gpu_queue *queue)
{
    const struct division *division = context;
    struct work work = division->whole;

    work.packed = &work.plan->packed[index];
    work.job =
        matmul_job_rows(work.plan->problem, work.job, index * division->rows, division->rows);
    return gpu_in_tiles(queue, attempt, &work);
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct matmul_job *request = data;
    const struct gemm_job *job = &request->gemm;
    struct gpu_plan *own = (struct gpu_plan *)plan;
    struct work work = {own, request->matrix, *job, &own->packed[queue]};
    size_t size = job->rows * (job->depth * dtype_size(own->a_dtype) +
                               own->problem->columns * result_size(own));
    size_t shares = size_min(size / GPU_JOB_SIZE, plan->device->queues);

    if (!request->alone || shares <= 1)
        return gpu_in_tiles(gpu_queue_of(plan->device, queue), attempt, &work);

    struct division division = {work,
                                size_round_up(size_div_up(job->rows, shares), MATMUL_BUS_ROWS)};
    return gpu_parallel_for(plan->device, size_div_up(job->rows, division.rows), run_share,
                            &division);
}

const struct implementation matmul_gpu = {
    .features = features,
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .upload = upload,
    .run = run,
    .job_size = GPU_JOB_SIZE,
    .efficient_rows = EFFICIENT_ROWS,
};
