#include "op/matmul/host.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/matmul/gemm_blocked.h"

/* Less arithmetic than this takes less time than starting another thread. */
#define PART_FLOPS 8e6

/* Of B, converted at a time: it stays in the level 2 cache. */
#define CONVERTED_SIZE (512 * KIB)

/* Reading an element of B from memory costs about what the arithmetic of this many rows does. */
enum {
    B_READ_ROWS = 16
};

int host_plan_init(struct op_plan *plan, size_t matrix_size)
{
    struct host_plan *host = (struct host_plan *)plan;
    uint64_t total;

    host->problem = plan->problem;
    host->matrix_size = matrix_size;
    host->scratch = allocate(pool_threads(plan->device->host.pool), sizeof *host->scratch);
    if (!size_mul(host->problem->matrices, matrix_size, &total))
        total = SIZE_LIMIT;
    if (!host->scratch || buffer_reserve(&host->b, total + GEMM_SLACK) < 0)
        return -1;
    memset(host->b.data + total, 0, GEMM_SLACK);
    return 0;
}

void host_plan_release(struct op_plan *plan)
{
    struct host_plan *host = (struct host_plan *)plan;

    for (unsigned i = 0; host->scratch && i < pool_threads(plan->device->host.pool); i++)
        buffer_free(&host->scratch[i]);
    free(host->scratch);
    buffer_free(&host->b);
}

static size_t row_length(const struct matmul_problem *problem)
{
    return problem->b_transposed ? problem->depth : problem->columns;
}

int host_upload(struct op_plan *plan, size_t matrix, struct span rows, const void *data,
                enum dtype operand, host_placer *place)
{
    struct host_plan *host = (struct host_plan *)plan;
    unsigned char *to = host->b.data + matrix * host->matrix_size;
    enum dtype stored = host->problem->b_dtype;

    if (stored == operand) {
        place(host, to, rows, data);
        return 0;
    }

    size_t length = row_length(host->problem);
    size_t most = size_min(size_div_up(CONVERTED_SIZE, length * dtype_size(operand)), rows.count);
    struct buffer converted = {0};
    if (buffer_prepare(&converted, most * length, dtype_size(operand)) < 0)
        return -1;
    for (size_t done = 0; done < rows.count; done += most) {
        struct span part = {rows.first + done, size_min(rows.count - done, most)};

        convert(plan->device->host.isa, operand, converted.data, stored,
                (const char *)data + done * length * dtype_size(stored), part.count * length);
        place(host, to, part, converted.data);
    }
    buffer_free(&converted);
    return 0;
}

int host_init_plain(struct op_plan *plan)
{
    const struct matmul_problem *problem = plan->problem;

    return host_plan_init(plan, problem->depth * problem->columns *
                                    dtype_size(gemm_operand_dtype(problem->kind)));
}

static void copy_rows(struct host_plan *plan, unsigned char *matrix, struct span rows,
                      const void *data)
{
    size_t row_size =
        row_length(plan->problem) * dtype_size(gemm_operand_dtype(plan->problem->kind));

    memcpy(matrix + rows.first * row_size, data, rows.count * row_size);
}

int host_upload_plain(struct op_plan *plan, size_t matrix, size_t first, size_t count,
                      const void *rows)
{
    enum dtype operand = gemm_operand_dtype(matmul_problem_of(plan)->kind);

    return host_upload(plan, matrix, (struct span){first, count}, rows, operand, copy_rows);
}

struct division {
    struct host_part whole;
    int (*multiply)(const struct host_part *part);
    size_t rows; /* of a part */
    size_t columns;
    size_t across;
};

static int run_part(void *context, size_t index, unsigned worker)
{
    const struct division *division = context;
    struct host_part part = division->whole;
    const struct matmul_problem *problem = part.plan->problem;
    size_t top = index / division->across * division->rows;

    part.left = index % division->across * division->columns;
    part.right = size_min(part.left + division->columns, problem->columns);
    part.scratch = &part.plan->scratch[worker];
    part.job = matmul_job_rows(problem, part.job, top, division->rows);
    return division->multiply(&part);
}

struct layout {
    size_t down;
    size_t across;
};

/* Parts side by side each read all their rows of A, and parts one above another all of B, so they
 * are kept near square. There are no more than `parts`: one more would take a round of its own. */
static struct layout lay_out(size_t parts, size_t rows, size_t columns, size_t column_unit)
{
    struct layout layout = {1, 1};

    for (size_t factor = 2; parts > 1; factor++) {
        for (; parts % factor == 0; parts /= factor) {
            size_t width = columns / layout.across;

            if (rows / layout.down >= width || width <= column_unit)
                layout.down *= factor;
            else
                layout.across *= factor;
        }
    }
    return layout;
}

int host_run(struct op_plan *plan, const struct matmul_job *request, unsigned queue,
             size_t column_unit, int (*multiply)(const struct host_part *part))
{
    const struct host_plan *host = (struct host_plan *)plan;
    const struct gemm_job *job = &request->gemm;
    size_t columns = host->problem->columns;
    struct host_part whole = {
        host,    host->b.data + request->matrix * host->matrix_size,
        *job,    0,
        columns, &host->scratch[queue],
    };
    double flops = 2.0 * (double)(job->rows + B_READ_ROWS) * (double)(job->depth * columns);
    size_t parts =
        request->alone ? size_min((size_t)(flops / PART_FLOPS), plan->device->queues) : 1;

    if (parts <= 1)
        return multiply(&whole);

    struct layout layout = lay_out(parts, job->rows, columns, column_unit);
    struct division division = {
        .whole = whole,
        .multiply = multiply,
        .rows = size_round_up(size_div_up(job->rows, layout.down), GEMM_ROW_UNIT),
        .columns = size_round_up(size_div_up(columns, layout.across), column_unit),
    };
    division.across = size_div_up(columns, division.columns);
    return pool_run(plan->device->host.pool,
                    division.across * size_div_up(job->rows, division.rows), run_part, &division);
}
