/* Slabs and bands give the bits of walking whole rays, which tests/rays.bats holds to NumPy. */
#include <string.h>

#include "base/size.h"
#include "op/rays/operation.h"
#include "tests/conformance/suite.h"
#include "tests/lib/random_camera.h"

enum {
    ROUNDS = 16,
    GPU_ROUNDS = 8,
    MOST_VIEWS = 3
};

/* The rounds that are not ordinary. */
enum {
    WIDE,  /* planes that are larger than a tile */
    WILD,  /* values from 2^-60 to 2^60 */
    WHOLE, /* whole numbers, whose sums pass 2^32 */
    LONG,  /* a ray of more steps than lavapipe lets a thread take */
};

static float value_for(unsigned round)
{
    float value = (float)test_random(1000);

    if (round == WILD)
        return ldexpf(value, (int)test_random(110) - 60);
    return round == WHOLE ? value * 16001 : value / 7;
}

static void draw(const struct camera *camera, unsigned round, uint64_t rarity, struct spans *image)
{
    spans_reset(image, camera->width);
    for (size_t i = 0; i < camera->width * camera->height; i++) {
        float value = test_random(rarity) == 0 ? value_for(round) : 0;

        CHECK(spans_add(image, i, &value, 1) == 0);
    }
}

static int collect(void *all, const struct runs *voxels)
{
    return runs_join(all, voxels);
}

static bool run(struct engine *engine, const struct voxel_problem *problem, struct voxel_job job,
                struct runs *lit)
{
    struct op_plan *plan = plan_on(engine, &rays_operation, problem);

    if (!plan)
        return false;
    job.emit = collect;
    job.context = lit;
    CHECK(op_plan_run(plan, &job, 0) == 0);
    op_plan_free(plan);
    return true;
}

static bool are_same(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

/* A GPU must light the same voxels, but rounds their sums in its own way. */
static bool are_close(const struct buffer *a, const struct buffer *b)
{
    const float *got = (const void *)a->data;
    const float *expected = (const void *)b->data;
    bool close = a->size == b->size;

    for (size_t i = 0; close && i < a->size / sizeof *got; i++)
        close = fabsf(got[i] - expected[i]) <= 2e-7F * expected[i];
    return close;
}

/* On a corner of the grid, with square pixels, so that many rays run through edges. */
static struct camera aligned_camera(void)
{
    struct camera camera = {0};

    camera_set_extrinsics(&camera, (const double[]){0, 1, 0, 0, 0, -1, -1, 0, 0},
                          (const double[]){0, 0, 0.5});
    CHECK(camera_set_size(&camera, 61, 61) == 0 &&
          camera_set_matrix(&camera, (const double[]){20, 0, 30, 0, 20, 30, 0, 0, 1}) == 0 &&
          camera_complete(&camera) == 0);
    return camera;
}

/* With little memory a GPU takes only some hundreds of lit voxels at a time. */
static struct voxel_problem problem_for(const struct variant *variant, unsigned round)
{
    uint64_t most = variant->capped ? 10 : 40;
    const struct voxel_grid small = {
        {1 + test_random(most), 1 + test_random(most), 1 + test_random(most + 30)},
        {{-0.5, -0.5, -1}},
        0.0625};

    if (round == WIDE)
        return (struct voxel_problem){{{2, 2100, 4001}, {{0, -1, -2}}, 0.001}, .min_value = 5};
    if (round == LONG && !variant->capped)
        return (struct voxel_problem){{{70001, 3, 2}, {{-0.3, -1e-5, -1e-5}}, 1e-5},
                                      .attenuation = 0.7};
    return (struct voxel_problem){small, .min_value = round == WILD ? 0 : (float)test_random(20),
                                  .attenuation = round % 3 == 2 ? 0 : 0.7};
}

static uint64_t rarity_for(const struct variant *variant, unsigned round)
{
    if (round == WIDE)
        return variant->capped ? 1000 : variant->is_gpu ? 100 : 20;
    return round == WHOLE || round == LONG ? 1 : 1 + test_random(2) * test_random(30);
}

/* All variants on the processor draw the same rounds, and `ref` has neither ISAs nor threads. */
static const struct runs *expect(const struct variant *variant, unsigned round,
                                 const struct voxel_problem *problem, struct voxel_job job)
{
    static struct runs results[ROUNDS];
    static bool known[ROUNDS];

    if (!known[round]) {
        runs_clear(&results[round]);
        CHECK(run(variant->reference, problem, job, &results[round]));
    }
    known[round] = !variant->is_gpu;
    return &results[round];
}

/* Returns whether anything was lit. */
static bool compare(const struct variant *variant, unsigned round, uint64_t *state, size_t *count)
{
    const struct voxel_problem problem = problem_for(variant, round);
    struct view views[MOST_VIEWS];
    struct spans images[MOST_VIEWS] = {0};
    struct voxel_job job = {views, round == WIDE ? MOST_VIEWS : 1 + test_random(MOST_VIEWS)};
    struct runs got = {0};

    for (size_t i = 0; i < job.count; i++) {
        views[i].camera = i == 0 && (round <= LONG || round % 4 < 2)
                              ? aligned_camera()
                              : random_camera(state, round % 2 ? 0.8 : 3);
        views[i].image = &images[i];
        draw(&views[i].camera, round, rarity_for(variant, round), &images[i]);
    }
    if (run(variant->engine, &problem, job, &got)) {
        const struct runs *expected = expect(variant, round, &problem, job);

        CHECK(are_same(&got.table, &expected->table));
        CHECK((variant->exact ? are_same : are_close)(&got.values, &expected->values));
        ++*count;
    }

    bool lit = got.values.size > 0;
    for (size_t i = 0; i < job.count; i++)
        spans_free(&images[i]);
    runs_free(&got);
    return lit;
}

size_t conform_rays(const struct variant *variant)
{
    uint64_t state = 0;
    size_t count = 0;
    size_t lit = 0;

    for (unsigned round = 0; round < (variant->is_gpu ? GPU_ROUNDS : ROUNDS); round++)
        lit += compare(variant, round, &state, &count);
    CHECK(4 * lit >= 3 * count);
    return count;
}
