/* The problem and the job that both methods of making voxels share: op/views and op/rays. */
#ifndef OP_VOXEL_JOB_H
#define OP_VOXEL_JOB_H

#include "camera/rig.h"
#include "kernels/common/span.h"
#include "stream/grid.h"
#include "stream/runs.h"
#include "stream/spans.h"

/* For costs: the bytes of an element of a sparse image or grid, with its position. */
#define VOXEL_SPARSE_ELEMENT_SIZE 8.0

struct voxel_problem {
    struct voxel_grid grid; /* no side is 0, or above 2^31 */
    double slack;           /* for views, in pixels */
    float min_value;        /* for rays */
    double attenuation;     /* for rays */

    /* Of a frame set: only a guide, for predictions. */
    size_t cameras;
    size_t lit_pixels;
};

struct view {
    struct camera camera;
    const struct spans *image;
};

/* A job uses the whole device. */
struct voxel_job {
    const struct view *views; /* of one frame; for rays, maybe of several, to sum their grids */
    size_t count;             /* at most RIG_MAX_CAMERAS */

    /* For views: K is `least`, which is not 0; or, if this is more, half the cameras that have a
     * voxel in view. */
    size_t least;
    bool at_least_half;

    /* Is given the f32 voxels above 0, in ascending order, some at a time and from any thread. */
    int (*emit)(void *context, const struct runs *voxels);
    void *context;

    /* Along the first axis. Unless this is empty, the voxels of other planes may be left out. */
    struct span planes;
};

#endif
