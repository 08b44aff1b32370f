/* The descriptor of a search. With several devices, each takes rows of the corpus. */
#include "op/search/operation.h"

#include "device/check/sample.h"
#include "device/multi/job_copy.h"
#include "device/select/rates.h"

/* Reading a row and rounding it to bytes takes as long as its products with this many queries, and
 * a few threads do it for about this many elements a second. */
#define ROUNDING_QUERIES 128
#define ROUNDING_RATE 1e10

static double estimate(const struct device *device)
{
    const struct search_kernels *kernels = search_kernels_for(device->host.isa);

    /* Tensor cores are held back by the products that they write, and the selection reads. */
    if (device_is_gpu(device))
        return device_flops(device) * (device->facts.features & FEATURE_TENSOR_CORES ? 2 : 0.5);
    return kernels->speed * isa_flops(kernels->isa);
}

static const struct throughput throughputs[] = {{"search", estimate}, {0}};

static struct cost cost_of(const void *data)
{
    const struct search_problem *problem = data;
    double length = (double)search_length(problem->width);
    double queries = (double)problem->query_count;
    double rows = (double)problem->rows;

    return (struct cost){
        .arithmetic = 2 * rows * (double)problem->width * queries,
        .throughput = throughputs,
        .effort = 2 * rows * length * (queries + ROUNDING_QUERIES),
        .bytes_in = (rows + queries) * (length + sizeof(struct search_bound)),
        .host_seconds = rows * length / ROUNDING_RATE,
    };
}

static void copy_job(const void *data, void *task, struct job_copy *copy)
{
    const struct search_problem *problem = data;
    struct search_job *job = task;
    struct search_rows *rows = &job->rows;

    rows->data =
        job_copy_input(copy, rows->data, rows->count * problem->width * dtype_size(rows->dtype));
    job->cutoffs = job_copy_input(copy, job->cutoffs, problem->query_count * sizeof *job->cutoffs);
    job->matches = job_copy_output(copy, job->matches, job->capacity * sizeof *job->matches);
    job->result = job_copy_output(copy, job->result, sizeof *job->result);
}

/* The processor has scored each match of a GPU, so the only fault can be that some are missing. */
static int compare_rows(struct check *check, const void *data, struct span rows, unsigned queue)
{
    const struct search_problem *problem = check->plan.problem;
    const struct search_job *job = data;
    struct buffer *matches = &check->scratch[queue];
    struct search_result expected;
    struct search_job piece = *job;

    piece.rows = search_rows_part(job->rows, problem->width, rows.first, rows.count);
    piece.capacity = 0;
    for (size_t i = 0; i < job->result->count; i++)
        piece.capacity += job->matches[i].row - piece.rows.first < rows.count;
    if (buffer_prepare(matches, piece.capacity, sizeof(struct match)) < 0)
        return -1;
    piece.matches = (struct match *)(void *)matches->data;
    piece.result = &expected;
    if (check_run_on_processor(check, &piece, queue) < 0)
        return -1;
    return expected.overflowed ? check_fail(check, "a match is missing") : 0;
}

static int run_checked(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct search_problem *problem = plan->problem;
    const struct search_job *job = data;
    struct check *check = (struct check *)plan;

    if (check_run_on_gpu(check, job, queue) < 0)
        return -1;
    if (job->result->overflowed)
        return 0;

    const struct sample_space rows = {
        .length = job->rows.count,
        .margin = TILE_ROWS,
        .share = (double)job->rows.count / (double)size_max(problem->rows, 1),
        .is_blank = job->result->count == 0,
        .compare = compare_rows,
    };
    return sample_check(check, job, queue, rows);
}

static const struct implementation search_check = {.run = run_checked};

const struct operation search_operation = {
    .name = "search",
    .problem_size = sizeof(struct search_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &search_ref,
    .cpu = &search_cpu,
    .gpu = &search_gpu,
    .check = &search_check,
    .task = {sizeof(struct search_job), copy_job},
    .benchmarks = search_benchmarks,
};
