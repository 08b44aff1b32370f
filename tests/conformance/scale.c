/* Planes of odd sizes, shifted and cropped, whole by `ref` and in uneven jobs by the variant. */
#include <string.h>

#include "base/size.h"
#include "op/scale/operation.h"
#include "tests/conformance/samples.h"

enum {
    RANDOM_TRIALS = 12,
    HALVING_TRIALS = 40
};

static const struct resample_problem kinds[] = {
    {.dtype = DTYPE_U8, .channels = 1, .largest = 255},
    {.dtype = DTYPE_U8, .channels = 2, .largest = 255},
    {.dtype = DTYPE_U8, .channels = 2, .largest = 255, .has_alpha = true},
    {.dtype = DTYPE_U8, .channels = 3, .largest = 255},
    {.dtype = DTYPE_U8, .channels = 4, .largest = 255, .has_alpha = true},
    {.dtype = DTYPE_U16, .channels = 1, .largest = 1023},
    {.dtype = DTYPE_U16, .channels = 2, .largest = 65535, .has_alpha = true},
    {.dtype = DTYPE_U16, .channels = 3, .largest = 65535},
    {.dtype = DTYPE_U16, .channels = 4, .largest = 65535, .has_alpha = true},
    {.dtype = DTYPE_F32, .channels = 1},
    {.dtype = DTYPE_F32, .channels = 2, .has_alpha = true},
    {.dtype = DTYPE_F32, .channels = 3},
    {.dtype = DTYPE_F32, .channels = 4, .has_alpha = true},
};

static void run_job(struct op_plan *plan, const struct resample_problem *problem, const void *in,
                    struct span rows, char *result)
{
    size_t in_row_size = problem->x.inputs * resample_pixel_size(problem);
    size_t row_size = problem->x.outputs * resample_pixel_size(problem);
    struct span reach = resample_reach(problem->filter, &problem->y, rows);
    void *within = samples_within(in, in_row_size, reach);
    struct resample_job job = {within, guarded_new(rows.count * row_size), rows.first, rows.count};

    CHECK(op_plan_run(plan, &job, 0) == 0);
    memcpy(result + rows.first * row_size, job.out, rows.count * row_size);
    guarded_free(job.out, rows.count * row_size);
    guarded_free(within, (reach.first + reach.count) * in_row_size);
}

/* Returns false if the backend does not support the problem. */
static bool scale(struct engine *engine, const struct resample_problem *problem, const void *in,
                  bool in_parts, void *result)
{
    size_t height = problem->y.outputs;
    struct op_plan *plan = plan_on(engine, &scale_operation, problem);

    if (!plan)
        return false;

    for (struct span rows = {0}; rows.first < height; rows.first += rows.count) {
        size_t left = height - rows.first;

        rows.count = in_parts ? size_min(1 + test_random(height), left) : left;
        run_job(plan, problem, in, rows, result);
    }
    op_plan_free(plan);
    return true;
}

static struct resample_axis random_axis(size_t inputs, size_t outputs)
{
    double margin = test_random(3) == 0 ? (double)test_random(4 * inputs) / 9 - 0.25 : 0;

    return (struct resample_axis){inputs, outputs, margin,
                                  ((double)inputs - 2 * margin) / (double)outputs};
}

static bool try_sizes(const struct variant *variant, struct resample_problem problem,
                      const size_t sizes[4])
{
    size_t in_size = sizes[0] * sizes[1] * resample_pixel_size(&problem);
    size_t size = sizes[2] * sizes[3] * resample_pixel_size(&problem);
    void *in = samples_new(problem.dtype, problem.largest, in_size / dtype_size(problem.dtype));
    void *got = guarded_new(size);
    void *expected = guarded_new(size);

    problem.x = random_axis(sizes[0], sizes[2]);
    problem.y = random_axis(sizes[1], sizes[3]);
    bool compared = scale(variant->engine, &problem, in, true, got);
    CHECK(compared || !variant->exact);
    if (compared) {
        bool has_no_floats = problem.dtype == DTYPE_U8 || problem.filter == FILTER_NEAREST;

        CHECK(scale(variant->reference, &problem, in, false, expected));
        samples_compare(variant->exact || has_no_floats, problem.dtype, got, expected, size);
    }
    guarded_free(in, in_size);
    guarded_free(got, size);
    guarded_free(expected, size);
    return compared;
}

size_t conform_scale(const struct variant *variant)
{
    /* Past a tile either way, a chain along each axis, and a turn of the ring. */
    static const size_t fixed[][4] = {{1, 1, 1, 1},     {1, 1, 35, 17},  {1203, 3, 401, 2},
                                      {210, 2, 630, 5}, {700, 2, 2, 3},  {3, 700, 5, 2},
                                      {5, 210, 3, 70},  {9, 50, 9, 150}, {64, 32, 32, 32}};
    /* Past little memory with outputs and with terms, and past the terms of a launch. */
    static const size_t tiled[][4] = {
        {301, 170, 203, 150}, {600, 290, 2, 1}, {9001, 2, 3, 3}, {2, 9001, 3, 2}};
    static const size_t ratios[][2] = {{2, 1}, {3, 1}, {3, 2}, {1, 2}, {2, 3}, {1, 1}, {3, 4}};
    size_t comparisons = 0;

    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct resample_problem problem = kinds[kind];

        for (size_t i = 0; i < COUNT_OF(fixed) + RANDOM_TRIALS; i++) {
            const size_t random[] = {1 + test_random(70), 1 + test_random(40), 1 + test_random(70),
                                     1 + test_random(40)};

            problem.filter = (enum filter)((kind + i) % (FILTER_LANCZOS + 1));
            comparisons += try_sizes(variant, problem, i < COUNT_OF(fixed) ? fixed[i] : random);
        }
    }
    for (size_t i = 0; variant->is_gpu && i < COUNT_OF(tiled) * 2; i++) {
        struct resample_problem problem = kinds[i % 2 ? COUNT_OF(kinds) - 2 : i / 2];

        problem.filter = i == 0 ? FILTER_NEAREST : FILTER_LANCZOS;
        comparisons += try_sizes(variant, problem, tiled[i / 2]);
    }
    /* Kernels have code of their own for each small number of taps. */
    for (size_t side = 20; side < 200; side += 9) {
        struct resample_problem problem = kinds[0];

        problem.filter = FILTER_LANCZOS;
        comparisons += try_sizes(variant, problem, (const size_t[]){side, side, 35, 33});
    }
    /* So have ratios at which the weights repeat. */
    for (size_t i = 0; !variant->is_gpu && i < COUNT_OF(kinds) * COUNT_OF(ratios); i++) {
        struct resample_problem problem = kinds[i / COUNT_OF(ratios)];
        const size_t *ratio = ratios[i % COUNT_OF(ratios)];
        size_t periods = 40 + test_random(60);

        problem.filter = (enum filter)(FILTER_BOX + i % FILTER_LANCZOS);
        if (problem.dtype != DTYPE_U8)
            comparisons += try_sizes(
                variant, problem, (const size_t[]){ratio[0] * periods, 5, ratio[1] * periods, 3});
    }
    /* So has a box that halves, unless chance crops it. */
    for (size_t i = 0; !variant->is_gpu && i < HALVING_TRIALS; i++) {
        struct resample_problem problem = kinds[i % 4];
        size_t width = 1 + test_random(200);

        problem.filter = FILTER_BOX;
        comparisons += try_sizes(variant, problem, (const size_t[]){2 * width, 10, width, 5});
    }
    return comparisons;
}
