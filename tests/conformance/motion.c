/* Motion gives the bits of `ref`, which tests/motion.bats holds to NumPy. */
#include <math.h>
#include <string.h>

#include "kernels/array/convert.h"
#include "op/motion/operation.h"
#include "tests/conformance/suite.h"

enum {
    IMAGES = 1 + MOTION_MEDIAN_OF,
    SERIALS = 9,
    WIDTH = 53, /* of the images that have thresholds of their own */
    REPEAT = 7,
    SKIPPED = 100
};

/* A still level, with motion in stretches and in specks, and in floats what is no number. */
static void fill(unsigned char *image, enum dtype dtype, size_t pixels)
{
    static const double odd[] = {NAN,   INFINITY, -INFINITY, -0.0,   3e38,    -3e38,
                                 1e-42, -1e-38,   1.3e-38,   -5e-31, 0x1p-100};
    double scale = dtype == DTYPE_U8 ? 1 : dtype == DTYPE_U16 ? 257 : 0.37;
    uint64_t rarity = 1;

    for (size_t i = 0; i < pixels; i++) {
        rarity = test_random(300) == 0 ? 1 + 100 * test_random(3) : rarity;

        double value = scale * (double)(test_random(rarity) == 0 ? test_random(256) : 100);
        if (dtype == DTYPE_F32 && test_random(10 * rarity) == 0)
            value = odd[test_random(COUNT_OF(odd))];
        convert(ISA_PORTABLE, dtype, image + i * dtype_size(dtype), DTYPE_F64, &value, 1);
    }
}

static bool run(struct engine *engine, const struct motion_job *job, size_t pixels,
                struct runs *motion)
{
    const struct motion_problem problem = {job->mode, job->dtype, pixels};
    struct block spent = {0};
    struct op_plan *plan = plan_on(engine, &motion_operation, &problem);

    if (!plan)
        return false;
    CHECK(op_plan_run(plan, &(struct motion_request){*job, &spent, motion}, 0) == 0);
    op_plan_free(plan);
    return true;
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

static void check_with_ref(const struct variant *variant, const struct motion_job *job,
                           size_t pixels, const struct runs *got)
{
    struct runs expected = {0};

    CHECK(run(variant->reference, job, pixels, &expected));
    CHECK(are_equal(&got->table, &expected.table) && are_equal(&got->values, &expected.values));
    runs_free(&expected);
}

static struct motion_exposure random_exposure(enum dtype dtype)
{
    const uint64_t one = 1U << MOTION_GAIN_BITS;
    uint64_t gain = one / 2 + test_random(5 * one / 2 + 1);
    float scale = dtype == DTYPE_U8 ? 1 : dtype == DTYPE_U16 ? 257 : 0.37F;

    if (test_random(3) == 0)
        return (struct motion_exposure){0};
    return (struct motion_exposure){(float)gain / (float)one,
                                    scale * ((float)test_random(201) - 100)};
}

static size_t compare_jobs(const struct variant *variant, struct motion_job job, size_t pixels,
                           const uint8_t *mask, const void *rows)
{
    /* 37 and 0.37 * 20 are differences that occur; the last is beyond every type. */
    static const double thresholds[] = {0, 37, 7.4, 5139.5, 1e300};
    struct runs got = {0};
    size_t count = 0;

    for (job.mode = MOTION_DIFF; job.mode <= MOTION_CENTERED; job.mode++) {
        for (size_t i = 0; i < (pixels < MOTION_CHUNK ? COUNT_OF(thresholds) : 2); i++) {
            job.threshold = thresholds[i];
            job.mask = test_random(3) == 0 ? mask : NULL;
            job.thresholds = (struct motion_thresholds){i == 0 && test_random(4) ? rows : NULL,
                                                        WIDTH, REPEAT, SKIPPED};
            for (size_t other = 0; other < MOTION_MEDIAN_OF; other++)
                job.exposures[other] = random_exposure(job.dtype);
            if (!run(variant->engine, &job, pixels, &got))
                continue;
            check_with_ref(variant, &job, pixels, &got);
            count++;
        }
    }
    runs_free(&got);
    return count;
}

static size_t compare(const struct variant *variant, enum dtype dtype, size_t pixels)
{
    size_t size = pixels * dtype_size(dtype);
    struct motion_job job = {.dtype = dtype};
    uint8_t *mask = guarded_new(pixels);
    void *images[IMAGES];
    size_t thresholds = size_div_up(SKIPPED + pixels, (size_t)WIDTH * REPEAT) * WIDTH;
    void *rows = guarded_new(thresholds * dtype_size(dtype));

    for (size_t i = 0; i < IMAGES; i++) {
        images[i] = guarded_new(size);
        fill(images[i], dtype, pixels);
        *(i == 0 ? &job.now : &job.others[i - 1]) = images[i];
    }
    for (size_t i = 0; i < pixels; i++)
        mask[i] = i % 97 < 40 ? 0 : (uint8_t)test_random(4);
    for (size_t i = 0; i < thresholds; i++)
        motion_set_pixel(dtype, rows, i, (float)test_random(dtype == DTYPE_U16 ? 20000 : 60));

    size_t count = compare_jobs(variant, job, pixels, mask, rows);
    guarded_free(rows, thresholds * dtype_size(dtype));
    for (size_t i = 0; i < IMAGES; i++)
        guarded_free(images[i], size);
    guarded_free(mask, pixels);
    return count;
}

/* One plan does jobs whose images come in any order, twice in one job, or without a number. They
 * are overlapping windows on one long image, and so are the masks. */
static size_t compare_series(const struct variant *variant, struct motion_problem problem,
                             size_t jobs)
{
    const size_t step = 3 * dtype_size(problem.dtype);
    size_t size = problem.pixels * dtype_size(problem.dtype) + SERIALS * step;
    unsigned char *video = guarded_new(size);
    struct motion_job job = {.mode = problem.mode, .dtype = problem.dtype, .threshold = 3};
    struct block spent = {0};
    struct runs got = {0};
    struct op_plan *plan = plan_on(variant->engine, &motion_operation, &problem);

    if (!plan)
        jobs = 0;
    fill(video, problem.dtype, size / dtype_size(problem.dtype));
    for (size_t done = 0; done < jobs; done++) {
        for (size_t i = 0; i < IMAGES; i++) {
            uint64_t serial = 1 + test_random(SERIALS);

            *(i == 0 ? &job.now : &job.others[i - 1]) = video + serial * step;
            *(i == 0 ? &job.now_serial : &job.other_serials[i - 1]) = test_random(8) ? serial : 0;
        }
        job.mask_serial = 1 + done / 4 % SERIALS;
        job.mask = video + job.mask_serial;
        CHECK(op_plan_run(plan, &(struct motion_request){job, &spent, &got}, 0) == 0);
        check_with_ref(variant, &job, problem.pixels, &got);
    }
    op_plan_free(plan);
    runs_free(&got);
    guarded_free(video, size);
    return jobs;
}

size_t conform_motion(const struct variant *variant)
{
    static const enum dtype dtypes[] = {DTYPE_U8, DTYPE_U16, DTYPE_F32};
    static const size_t sizes[] = {4, 15, 60, 64, 68, 1001, MOTION_CHUNK + 20, 300007};
    size_t count = 0;

    for (size_t type = 0; type < COUNT_OF(dtypes); type++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            count += compare(variant, dtypes[type], sizes[i] / dtype_size(dtypes[type]));
    }
    if (!variant->is_gpu)
        return count;

    /* Under a small cap only some copies of the second fit. The last has several strips. */
    count += compare_series(variant, (struct motion_problem){MOTION_DIFF, DTYPE_U16, 999, 8}, 20);
    count +=
        compare_series(variant, (struct motion_problem){MOTION_BACKGROUND, DTYPE_U8, 30011}, 12);
    count += compare_series(variant, (struct motion_problem){MOTION_THREE, DTYPE_F32, 1100003}, 2);
    return count;
}
