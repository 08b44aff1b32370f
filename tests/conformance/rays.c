/* Slabs and bands give the bits of walking whole rays, which tests/rays.bats holds to NumPy. */
#include <string.h>

#include "backend/rays.h"
#include "base/size.h"
#include "tests/conformance/suite.h"
#include "tests/lib/random_camera.h"

enum {
    ROUNDS = 16,
    MOST_VIEWS = 3
};

static void draw(const struct camera *camera, uint64_t rarity, struct spans *picture)
{
    spans_reset(picture, camera->width);
    for (size_t i = 0; i < camera->width * camera->height; i++) {
        float value = test_random(rarity) == 0 ? (float)test_random(1000) / 7 : 0;

        CHECK(spans_add(picture, i, &value, 1) == 0);
    }
}

static int collect(void *all, const struct runs *voxels)
{
    return runs_join(all, voxels);
}

static bool run(struct engine *engine, const struct rays_problem *problem, struct rays_job job,
                struct runs *lit)
{
    struct choice choice;

    if (engine_choose(engine, OPERATION_RAYS, problem, "rays", &choice) < 0)
        return false;

    const struct rays_functions *functions = choice.functions;
    struct rays_plan *plan = functions->create(choice.device, problem);
    job.emit = collect;
    job.context = lit;
    CHECK(plan && functions->run(plan, &job) == 0);
    functions->destroy(plan);
    return true;
}

static bool are_same(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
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

/* The first round has planes that are larger than a tile. Returns whether anything was lit. */
static bool compare(const struct variant *variant, unsigned round, uint64_t *state, size_t *count)
{
    static const struct voxel_grid wide = {{2, 2100, 4001}, {{0, -1, -2}}, 0.001};
    const struct voxel_grid small = {
        {1 + test_random(40), 1 + test_random(40), 1 + test_random(70)},
        {{-0.5, -0.5, -1}},
        0.0625};
    const struct rays_problem problem = {round == 0 ? wide : small, (float)test_random(20),
                                         round % 3 == 0 ? 0 : 0.7};
    struct view views[MOST_VIEWS];
    struct spans pictures[MOST_VIEWS] = {0};
    struct rays_job job = {views, round == 0 ? MOST_VIEWS : 1 + test_random(MOST_VIEWS)};
    struct runs got = {0};
    struct runs expected = {0};

    for (size_t i = 0; i < job.count; i++) {
        views[i].camera =
            i == 0 && round % 4 < 2 ? aligned_camera() : random_camera(state, round % 2 ? 0.8 : 3);
        views[i].picture = &pictures[i];
        draw(&views[i].camera, round == 0 ? 20 : 1 + test_random(2) * test_random(30),
             &pictures[i]);
    }
    if (run(variant->engine, &problem, job, &got)) {
        CHECK(run(variant->reference, &problem, job, &expected));
        CHECK(are_same(&got.table, &expected.table) && are_same(&got.values, &expected.values));
        ++*count;
    }

    bool lit = got.values.size > 0;
    for (size_t i = 0; i < job.count; i++)
        spans_free(&pictures[i]);
    runs_free(&got);
    runs_free(&expected);
    return lit;
}

size_t conform_rays(const struct variant *variant)
{
    uint64_t state = 0;
    size_t count = 0;
    size_t lit = 0;

    for (unsigned round = 0; round < ROUNDS; round++)
        lit += compare(variant, round, &state, &count);
    CHECK(4 * lit >= 3 * count);
    return count;
}
