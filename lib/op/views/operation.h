/* What a backend provides for voxels by agreement of views.
 *
 * A voxel's footprint in a picture is the rectangle around its eight projected corners, grown by
 * the slack. A camera has the voxel in view if it places all eight and the footprint's centre is in
 * its picture. Its evidence is then the mean of the pixels that the footprint touches, each rounded
 * up to 21 bits of the picture's greatest. The voxel's value is the K-th largest evidence. */
#ifndef OP_VIEWS_OPERATION_H
#define OP_VIEWS_OPERATION_H

#include "camera/rig.h"
#include "device/backend.h"
#include "stream/grid.h"
#include "stream/spans.h"

struct views_problem {
    struct voxel_grid grid; /* no side is 0, or above 2^31 */
    double slack;           /* in pixels */

    /* Of a frame set: only a guide, for predictions. */
    size_t cameras;
    size_t lit_pixels;
};

struct view {
    struct camera camera;
    const struct spans *picture;
};

struct lit_voxel {
    uint64_t offset;
    float value;
};

struct views_job {
    const struct view *views;
    size_t count; /* at most RIG_MAX_CAMERAS */

    /* K is `least`, which is not 0; or, if this is more, half the cameras that have a voxel in
     * view. */
    size_t least;
    bool at_least_half;

    /* Is given the voxels above 0, in ascending order, some at a time. */
    int (*emit)(void *context, const struct lit_voxel *voxels, size_t count);
    void *context;
};

/* A backend's plan has this as its first member. */
struct views_plan {
    struct device *device;
    struct views_problem problem;
};

struct views_functions {
    struct offer offer;
    struct views_plan *(*create)(struct device *device, const struct views_problem *problem);
    void (*destroy)(struct views_plan *plan);

    /* Does one frame, on the whole device. */
    int (*run)(struct views_plan *plan, const struct views_job *job);
};

extern const struct views_functions ref_views;
extern const struct views_functions cpu_views;
extern const struct views_functions gpu_views;

#endif
