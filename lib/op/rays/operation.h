/* What a backend provides for voxels by rays.
 *
 * Each pixel above the least value sends a ray from its camera through its centre. Every voxel that
 * the ray crosses gains value / (1 + attenuation * the distance at which the ray enters it). `ref`
 * and `cpu` add in f64, view by view and pixel by pixel, and round once. A GPU's sums are within
 * 2e-7 of theirs, and it may emit one that has rounded to 0. */
#ifndef OP_RAYS_OPERATION_H
#define OP_RAYS_OPERATION_H

#include "op/views/operation.h"
#include "stream/runs.h"

struct rays_problem {
    struct voxel_grid grid; /* no side is 0 */
    float min_value;
    double attenuation;

    /* Of a frame set: only a guide, for predictions. */
    size_t cameras;
    size_t lit_pixels;
};

struct rays_job {
    const struct view *views; /* of one frame, or of several for the sum of their grids */
    size_t count;             /* at most RIG_MAX_CAMERAS */

    /* Is given the f32 voxels above 0, in ascending order, some at a time and from any thread. */
    int (*emit)(void *context, const struct runs *voxels);
    void *context;
};

/* A backend's plan has this as its first member. */
struct rays_plan {
    struct device *device;
    struct rays_problem problem;
};

struct rays_functions {
    struct offer offer;
    struct rays_plan *(*create)(struct device *device, const struct rays_problem *problem);
    void (*destroy)(struct rays_plan *plan);

    /* Does one job, on the whole device. */
    int (*run)(struct rays_plan *plan, const struct rays_job *job);

    /* A grid is dear to fetch, so frames that are to be summed should come several to a job. */
    bool wants_batches;
};

extern const struct rays_functions ref_rays;
extern const struct rays_functions cpu_rays;
extern const struct rays_functions gpu_rays;

#endif
