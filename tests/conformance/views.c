/* The octree gives the bits of asking every voxel, which tests/voxels.bats holds to OpenCV. */
#include <string.h>

#include "base/size.h"
#include "op/views/operation.h"
#include "tests/conformance/suite.h"
#include "tests/lib/random_camera.h"

enum {
    ROUNDS = 24,
    GPU_ROUNDS = 6,
    SURVEYED_ROUNDS = 2, /* further ones, for a GPU with all its memory */
    MOST_VIEWS = 12,
    OBJECTS = 6
};

/* Specks where objects project and elsewhere; and in some images, nothing or nearly everything.
 */
static void draw(const struct camera *camera, const struct vector *objects, struct spans *image)
{
    static const uint64_t rarities[] = {UINT64_MAX, 3000, 300, 30, 1};
    uint64_t rarity = rarities[test_random(COUNT_OF(rarities))];
    size_t count = camera->width * camera->height;
    float *pixels = allocate(count, sizeof *pixels);

    CHECK(pixels);
    for (size_t i = 0; i < count; i++)
        pixels[i] = test_random(rarity) == 0 ? (float)test_random(1000) / 7 : 0;
    for (size_t i = 0; i < OBJECTS; i++) {
        double at[2];

        if (camera_project(camera, objects[i], at))
            pixels[(size_t)(at[1] + 0.5) * camera->width + (size_t)(at[0] + 0.5)] = 200;
    }
    spans_reset(image, camera->width);
    CHECK(spans_add(image, 0, pixels, count) == 0);
    free(pixels);
}

/* For what a GPU does in f32: a camera of 8K, in a world whose origin is far away. */
static void survey(struct camera *camera, struct vector shift, struct spans *image)
{
    const double zoom = 76;
    const struct lens *lens = &camera->lens;
    const double matrix[3][3] = {
        {zoom * lens->focal[0], zoom * lens->skew, zoom * lens->center[0]},
        {0, zoom * lens->focal[1], zoom * lens->center[1]},
        {0, 0, 1},
    };

    for (unsigned axis = 0; axis < 3; axis++)
        camera->pose.translation[axis] -= vector_dot(camera_axis(camera, axis), shift);
    CHECK(camera_set_size(camera, 7680, 4320) == 0 &&
          camera_set_matrix(camera, (const double *)matrix) == 0 && camera_complete(camera) == 0);
    spans_reset(image, camera->width);
    for (size_t i = 0; i < camera->width * camera->height; i += 1 + test_random(100000)) {
        float value = (float)(1 + test_random(1000)) / 7;

        CHECK(spans_add(image, i, &value, 1) == 0);
    }
}

/* Appends an offset and a value for each voxel. */
static int collect(void *context, const struct runs *voxels)
{
    const float *value = (const void *)voxels->values.data;

    for (size_t i = 0; i < runs_count(voxels); i++) {
        const struct run *run = &runs_table(voxels)[i];

        for (uint64_t offset = run->offset; offset < run->offset + run->length; offset++)
            CHECK(buffer_append(context, &offset, sizeof offset) == 0 &&
                  buffer_append(context, value++, sizeof(float)) == 0);
    }
    return 0;
}

static bool run(struct engine *engine, const struct voxel_problem *problem, struct voxel_job job,
                struct buffer *lit)
{
    struct op_plan *plan = plan_on(engine, &views_operation, problem);

    if (!plan)
        return false;
    job.emit = collect;
    job.context = lit;
    CHECK(buffer_prepare(lit, 0, 1) == 0 && op_plan_run(plan, &job, 0) == 0);
    op_plan_free(plan);
    return true;
}

/* All variants on the processor draw the same rounds, and `ref` has neither ISAs nor threads. */
static const struct buffer *expect(const struct variant *variant, unsigned round,
                                   const struct voxel_problem *problem, struct voxel_job job)
{
    static struct buffer results[ROUNDS];
    static bool known[ROUNDS];

    if (!known[round])
        CHECK(run(variant->reference, problem, job, &results[round]));
    known[round] = !variant->is_gpu;
    return &results[round];
}

/* Every other round has its cameras inside the grid. Returns whether anything was lit. */
static bool compare(const struct variant *variant, unsigned round, uint64_t *state, size_t *count)
{
    struct voxel_problem problem = {
        .grid = {{1 + test_random(36), 17 + test_random(8), 15 + test_random(20)},
                 {{-1, -0.9, -1.1}},
                 0.08},
        .slack = (double)test_random(4) / 2,
    };
    struct view views[MOST_VIEWS];
    struct spans images[MOST_VIEWS] = {0};
    struct voxel_job job = {views, 1 + test_random(MOST_VIEWS), 1 + test_random(3), round % 3 == 0};
    struct vector objects[OBJECTS];
    struct buffer got = {0};

    /* With little memory, all images are sent again for every few voxels. */
    if (variant->capped) {
        for (unsigned axis = 0; axis < 3; axis++)
            problem.grid.counts[axis] = size_div_up(problem.grid.counts[axis], 3);
        problem.grid.voxel *= 3;
    }
    for (size_t i = 0; i < OBJECTS; i++)
        objects[i] = random_point(state, 0.8);
    for (size_t i = 0; i < job.count; i++) {
        views[i] = (struct view){random_camera(state, round % 2 ? 0.8 : 3), &images[i]};
        draw(&views[i].camera, objects, &images[i]);
    }
    if (variant->is_gpu && round >= GPU_ROUNDS) {
        const struct vector shift = {{512345.678, 5412345.678, 345.678}};

        problem.grid.origin = vector_step(problem.grid.origin, shift, 1);
        for (size_t i = 0; i < job.count; i++)
            survey(&views[i].camera, shift, &images[i]);
    }
    if (run(variant->engine, &problem, job, &got)) {
        const struct buffer *expected = expect(variant, round, &problem, job);

        CHECK(got.size == expected->size && memcmp(got.data, expected->data, got.size) == 0);
        ++*count;
    }

    bool lit = got.size > 0;
    for (size_t i = 0; i < job.count; i++)
        spans_free(&images[i]);
    buffer_free(&got);
    return lit;
}

size_t conform_views(const struct variant *variant)
{
    uint64_t state = 0;
    size_t count = 0;
    size_t lit = 0;
    unsigned gpu_rounds = GPU_ROUNDS + (variant->capped ? 0 : SURVEYED_ROUNDS);

    for (unsigned round = 0; round < (variant->is_gpu ? gpu_rounds : ROUNDS); round++)
        lit += compare(variant, round, &state, &count);
    CHECK(2 * lit >= count);
    return count;
}
