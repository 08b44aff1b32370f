/* Dense jobs, from a ring with nothing but their reach, and sparse ones give what `ref` gives for
 * the whole dense array. tests/blur.bats holds that to SciPy. */
#include <string.h>

#include "op/blur/operation.h"
#include "tests/conformance/samples.h"

static void run_dense(struct op_plan *plan, const unsigned char *in, struct span planes,
                      unsigned char *out)
{
    const struct gaussian *gaussian = plan->problem;
    struct span reach = gaussian_reach(&gaussian->axes[0], planes);
    size_t ring_planes = reach.count + test_random(3);
    unsigned char *ring = guarded_new(ring_planes * gaussian->plane_size);
    struct gaussian_job job = {ring, ring_planes, planes};

    job.out = out;
    for (size_t i = reach.first; i < reach.first + reach.count; i++)
        memcpy(ring + i % ring_planes * gaussian->plane_size, in + i * gaussian->plane_size,
               gaussian->plane_size);
    CHECK(op_plan_run(plan, &(struct blur_job){.dense = job}, 0) == 0);
    guarded_free(ring, ring_planes * gaussian->plane_size);
}

static void run_sparse(struct op_plan *plan, const struct tiles *in, struct span planes,
                       unsigned char *out)
{
    const struct gaussian *gaussian = plan->problem;
    size_t per_line = tiles_per_line(gaussian->line_size);
    struct tiles result = {0};
    struct gaussian_sparse_job job = {in, planes, &result};

    CHECK(op_plan_run(plan, &(struct blur_job){.sparse = job}, 0) == 0);
    memset(out, 0, planes.count * gaussian->plane_size);
    for (size_t i = 0; i < tiles_count(&result); i++) {
        uint64_t number = tiles_numbers(&result)[i];
        size_t line = number / per_line - planes.first * gaussian->axes[1].length;
        size_t offset = number % per_line * TILE_SIZE;

        CHECK(line < planes.count * gaussian->axes[1].length);
        memcpy(out + line * gaussian->line_size + offset, result.values.data + i * TILE_SIZE,
               size_min(TILE_SIZE, gaussian->line_size - offset));
    }
    tiles_free(&result);
}

/* Keeps some stretches of the samples, as tiles too, and clears the rest. */
static void thin_out(const struct gaussian *gaussian, unsigned char *in, size_t size,
                     struct tiles *tiles)
{
    size_t element = dtype_size(gaussian->problem.dtype);
    size_t longest_gap = (size_t)1 << test_random(12);

    for (size_t at = 0; at < size;) {
        size_t gap = size_min(test_random(longest_gap) * element, size - at);
        size_t kept = size_min((1 + test_random(40)) * element, size - at - gap);

        memset(in + at, 0, gap);
        CHECK(tiles_store(tiles, gaussian->line_size, at + gap, in + at + gap, kept) == 0);
        at += gap + kept;
    }
}

static void compare(const struct variant *variant, struct op_plan *plan, struct op_plan *reference)
{
    const struct gaussian *gaussian = plan->problem;
    const struct gaussian_problem *problem = &gaussian->problem;
    size_t size = problem->lengths[0] * gaussian->plane_size;
    unsigned char *in = samples_new(problem->dtype, 0, size / dtype_size(problem->dtype));
    unsigned char *expected = guarded_new(size);
    struct tiles tiles = {0};

    if (problem->sparse)
        thin_out(gaussian, in, size, &tiles);
    run_dense(reference, in, (struct span){0, problem->lengths[0]}, expected);
    for (struct span planes = {0}; planes.first < problem->lengths[0];
         planes.first += planes.count) {
        planes.count = 1 + test_random(problem->lengths[0] - planes.first);

        size_t part = planes.count * gaussian->plane_size;
        unsigned char *got = guarded_new(part);
        if (problem->sparse)
            run_sparse(plan, &tiles, planes, got);
        else
            run_dense(plan, in, planes, got);
        samples_compare(variant->exact, problem->dtype, got,
                        expected + planes.first * gaussian->plane_size, part);
        guarded_free(got, part);
    }
    tiles_free(&tiles);
    guarded_free(in, size);
    guarded_free(expected, size);
}

static struct gaussian_problem problem_for(size_t round)
{
    static const double sigmas[] = {0.01, 0.4, 1, 1.5, 2.9, 6, 12};
    struct gaussian_problem problem = {
        .lengths = {1 + test_random(9), round % 3 ? 1 + test_random(9) : 1, 1 + test_random(110)},
        .dtype = round % 5 ? DTYPE_F32 : DTYPE_F64,
        .sparse = round % 2,
    };

    problem.channels = problem.sparse ? 1 : 1 + test_random(4);
    /* Lines long enough that a plane takes several stretches. */
    if (round % 50 == 2)
        problem = (struct gaussian_problem){{3, 9, 2100}, 1, .dtype = DTYPE_F32};
    /* More than a GPU with little memory has room for, along each axis. */
    if (round == 4 || round == 5)
        problem =
            (struct gaussian_problem){{25, 31, 37}, 1, .dtype = problem.dtype, problem.sparse};
    for (unsigned axis = 0; axis < 3; axis++)
        problem.sigmas[axis] = sigmas[test_random(COUNT_OF(sigmas))];
    return problem;
}

size_t conform_blur(const struct variant *variant)
{
    size_t comparisons = 0;

    for (size_t round = 0; round < 100; round++) {
        struct gaussian_problem problem = problem_for(round);
        struct gaussian gaussian;

        CHECK(gaussian_init(&gaussian, &problem) == 0);

        struct op_plan *plan = plan_on(variant->engine, &blur_operation, &gaussian);
        if (plan) {
            struct op_plan *reference = plan_on(variant->reference, &blur_operation, &gaussian);

            CHECK(reference);
            compare(variant, plan, reference);
            op_plan_free(plan);
            op_plan_free(reference);
            comparisons++;
        }
        gaussian_free(&gaussian);
    }
    return comparisons;
}
