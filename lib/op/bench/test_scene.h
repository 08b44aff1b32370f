/* Cameras on a ring around a grid, and the motion that each sees: balls in the grid, and specks of
 * noise. The grid's low corner is the origin, and its voxels have side 1. */
#ifndef OP_BENCH_TEST_SCENE_H
#define OP_BENCH_TEST_SCENE_H

#include "op/bench/trial.h"
#include "op/voxel/job.h"
#include "stream/runs.h"

/* All motion exceeds it. */
#define TEST_SCENE_THRESHOLD 20

enum {
    TEST_SCENE_BALLS = 8
};

/* All zero is empty. */
struct test_scene {
    struct vector balls[TEST_SCENE_BALLS];
    size_t count;
    struct view views[RIG_MAX_CAMERAS];
    struct spans images[RIG_MAX_CAMERAS];
};

/* The pixels that move in each image. */
size_t test_scene_moving_pixels(const struct bench_sizes *sizes);

/* Free it even if this fails. */
MUST_CHECK int test_scene_init(struct test_scene *scene, const struct bench_sizes *sizes);
void test_scene_free(struct test_scene *scene);

/* Makes u8 frames of one camera, of which each differs from the next by its motion. */
MUST_CHECK int test_scene_frames(const struct trial *trial, const struct view *view, size_t frames,
                                 struct buffer *video);

/* Turns the u8 runs of an image into spans, as vvoxel does on reading them. */
MUST_CHECK int test_scene_spans(const struct runs *motion, size_t width, struct spans *spans);

/* Fails unless those are the motion that a camera sees. */
MUST_CHECK int test_scene_check(const struct view *view, const struct spans *found);

#endif
