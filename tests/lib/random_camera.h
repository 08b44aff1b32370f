/* Cameras of every kind, for tests in C. */
#ifndef TESTS_LIB_RANDOM_CAMERA_H
#define TESTS_LIB_RANDOM_CAMERA_H

#include "camera/camera.h"
#include "kernels/array/random.h"
#include "tests/lib/check.h"

/* From -size to size. *state counts the numbers drawn. */
static inline double random_within(uint64_t *state, double size)
{
    double unit;

    random_uniform(&unit, 1, 5, (*state)++, 53);
    return (2 * unit - 1) * size;
}

static inline struct vector random_point(uint64_t *state, double size)
{
    struct vector point;

    for (unsigned axis = 0; axis < 3; axis++)
        point.at[axis] = random_within(state, size);
    return point;
}

/* Up to `distance` from the origin along each axis, and looking roughly at it. Its lens may be a
 * plain one, a fisheye, a tilted one, or one that folds back within its image. */
static inline struct camera random_camera(uint64_t *state, double distance)
{
    static const size_t counts[] = {0, 4, 5, 8, 4, 12, 14};
    static const double largest[] = {0.4, 0.1,  0.01, 0.01, 0.1,  0.1, 0.1,
                                     0.1, 0.02, 0.01, 0.02, 0.01, 0.3, 0.3};
    size_t model = (size_t)(3.5 + random_within(state, 3.5));
    struct vector position = random_point(state, distance);
    struct vector back = vector_unit(vector_minus(position, random_point(state, 0.4)));
    struct vector right = vector_unit(vector_cross(back, random_point(state, 1)));
    struct vector up = vector_cross(back, right);
    double focal = 60 + random_within(state, 40);
    const double matrix[] = {focal, random_within(state, 1), 49, 0, 1.1 * focal, 37, 0, 0, 1};
    double to_world[9];
    double dist[CAMERA_MOST_COEFFICIENTS];
    struct camera camera = {0};

    for (size_t axis = 0; axis < 3; axis++) {
        to_world[3 * axis] = right.at[axis];
        to_world[3 * axis + 1] = up.at[axis];
        to_world[3 * axis + 2] = back.at[axis];
    }
    for (size_t i = 0; i < counts[model]; i++)
        dist[i] = random_within(state, largest[i]);
    camera_set_placement(&camera, to_world, position);
    CHECK(camera_set_size(&camera, 101, 70) == 0 && camera_set_matrix(&camera, matrix) == 0 &&
          camera_set_distortion(&camera, dist, counts[model], model == 4) == 0 &&
          camera_complete(&camera) == 0);
    return camera;
}

#endif
