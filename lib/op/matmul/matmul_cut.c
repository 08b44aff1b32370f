/* The size of the blocks of A, for a cache or for a bus. */
#include "base/pipeline.h"
#include "base/size.h"
#include "kernels/matmul/gemm_blocked.h"
#include "op/matmul/operation.h"

/* With a B that fits the cache, a block's rows of A and of the result are about this large
 * together: enough to amortize a mapping and a write, and still in the cache when they are
 * written. */
#define CACHED_B_SIZE (512 * KIB)
#define STREAMING_BLOCK_SIZE (2 * MIB)

#define LARGEST_BLOCK_SIZE (32 * MIB)

/* All slots together take at most this, or twice what B does. More threads than fit would only
 * wait for memory or for the output. */
#define SLOTS_SIZE (80 * MIB)

/* The same two limits where a bus leads to the device. */
#define LARGEST_BUS_BLOCK_SIZE (64 * MIB)
#define BUS_SLOTS_SIZE (512 * MIB)

struct load {
    uint64_t rows;
    size_t row_size; /* of A and of the result together */
    size_t b_size;
    unsigned queues;
};

static size_t whole_tiles(size_t rows, size_t unit)
{
    return rows >= unit ? size_round_down(rows, unit) : size_max(rows, 1);
}

static size_t affordable_workers(struct load load, size_t rows, size_t slots_size)
{
    size_t worker_size = rows * load.row_size * PIPELINE_SLOTS_PER_WORKER;

    return size_clamp(size_max(slots_size, 2 * load.b_size) / worker_size, 1, load.queues);
}

static struct matmul_cut cut_for_cache(const struct implementation *hints, struct load load)
{
    size_t rows = STREAMING_BLOCK_SIZE / load.row_size;

    if (load.b_size > CACHED_B_SIZE)
        rows = size_max(rows, size_min(hints->efficient_rows, LARGEST_BLOCK_SIZE / load.row_size));
    rows = whole_tiles(rows, GEMM_ROW_UNIT);

    size_t workers = affordable_workers(load, rows, SLOTS_SIZE);
    size_t blocks = size_div_up(load.rows, rows);

    /* Fewer blocks than workers, or too large: one at a time, each over the whole device. */
    if (blocks < workers || (workers < load.queues && load.b_size > CACHED_B_SIZE))
        workers = 1;
    if (load.rows != UINT64_MAX && rows >= GEMM_ROW_UNIT)
        rows = size_round_up(size_div_up(load.rows, size_max(size_round_up(blocks, workers), 1)),
                             GEMM_ROW_UNIT);
    return (struct matmul_cut){rows, (unsigned)workers};
}

/* A card is kept busy by several blocks at once: while it multiplies one, others are read, cross
 * the bus and are written. */
static struct matmul_cut cut_for_bus(const struct implementation *hints, struct load load)
{
    size_t efficient = size_min(hints->efficient_rows, LARGEST_BUS_BLOCK_SIZE / load.row_size);
    size_t rows =
        whole_tiles(size_max(hints->job_size / load.row_size, efficient), MATMUL_BUS_ROWS);
    size_t workers =
        size_clamp(size_div_up(load.rows, rows), 1, affordable_workers(load, rows, BUS_SLOTS_SIZE));

    return (struct matmul_cut){rows, (unsigned)workers};
}

struct matmul_cut matmul_cut_rows(const struct op_plan *plan, uint64_t rows)
{
    const struct matmul_problem *problem = plan->problem;
    const struct implementation *hints = plan->implementation;
    struct load load = {
        .rows = rows,
        .row_size = problem->depth * dtype_size(problem->a_dtype) +
                    problem->columns * dtype_size(gemm_result_dtype(problem->kind)),
        .b_size = problem->depth * problem->columns * dtype_size(gemm_operand_dtype(problem->kind)),
        .queues = plan->device->queues,
    };

    return hints->job_size > 0 ? cut_for_bus(hints, load) : cut_for_cache(hints, load);
}
