/* Cameras on a ring around a grid, and the motion that each sees: balls in the grid, and specks of
 * noise. The grid's low corner is the origin, and its voxels have side 1. */
#ifndef OP_BENCH_TEST_SCENE_H
#define OP_BENCH_TEST_SCENE_H

#include "op/bench/trial.h"
#include "op/views/operation.h"
#include "stream/runs.h"

/* All motion exceeds it. */
#define STAGE_THRESHOLD 20

enum {
    STAGE_BALLS = 8
};

/* All zero is empty. */
struct stage {
    struct vector balls[STAGE_BALLS];
    size_t count;
    struct view views[RIG_MAX_CAMERAS];
    struct spans pictures[RIG_MAX_CAMERAS];
};

/* The pixels that move in each picture. */
size_t stage_moving_pixels(const struct bench_sizes *sizes);

/* Free it even if this fails. */
MUST_CHECK int stage_set(struct stage *stage, const struct bench_sizes *sizes);
void stage_free(struct stage *stage);

/* Makes u8 frames of one camera, of which each differs from the next by its motion. */
MUST_CHECK int stage_film(const struct trial *trial, const struct view *view, size_t frames,
                          struct buffer *film);

/* Turns the u8 runs of a picture into spans, as vvoxel does on reading them. */
MUST_CHECK int stage_spans(const struct runs *motion, size_t width, struct spans *spans);

/* Fails unless those are the motion that a camera sees. */
MUST_CHECK int stage_check(const struct view *view, const struct spans *found);

#endif
