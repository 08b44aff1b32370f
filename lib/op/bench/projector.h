/* Either method of vvoxel on one device, with its results going into windows. */
#ifndef OP_BENCH_PROJECTOR_H
#define OP_BENCH_PROJECTOR_H

#include "op/bench/bench.h"
#include "op/rays/operation.h"
#include "op/voxel/bench_windows.h"

/* Set the first two, and leave the rest zero. The settings are vvoxel's defaults. */
struct projector {
    enum operation method; /* OPERATION_VIEWS or OPERATION_RAYS */
    struct voxel_grid grid;

    struct views_problem by_views;
    struct rays_problem by_rays;
    const void *functions;
    struct views_plan *views_plan;
    struct rays_plan *rays_plan;
    struct grid_window *windows;
    size_t window_count;
};

/* Returns the method's problem. */
const void *projector_pose(struct projector *projector, const struct bench_sizes *sizes);

/* `functions` is the method's table. Close it even if this fails. */
MUST_CHECK int projector_open(struct projector *projector, struct device *device,
                              const void *functions);
void projector_close(struct projector *projector);

MUST_CHECK int projector_run(struct projector *projector, const struct view *views, size_t count,
                             struct grid_window *windows, size_t window_count);

#endif
