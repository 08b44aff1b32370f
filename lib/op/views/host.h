/* What `ref` and `cpu` share for voxels by views: all that decides the value of one voxel. */
#ifndef OP_VIEWS_HOST_H
#define OP_VIEWS_HOST_H

#include "op/views/area_sums.h"
#include "op/views/operation.h"

/* A backend's plan has this as its first member. */
struct host_views {
    struct op_plan plan;
    struct voxel_problem problem;
    const struct voxel_job *job;
    struct runs voxels; /* found, but not yet emitted */
    struct area_sums sums[RIG_MAX_CAMERAS];
    size_t order[RIG_MAX_CAMERAS]; /* the views with the least motion first: they rule out most */
};

/* `init` and `release` for a plan that begins with a host_views. */
MUST_CHECK int host_views_init(struct op_plan *plan);
void host_views_release(struct op_plan *plan);

/* Starts a job, and prepares its images. */
MUST_CHECK int host_views_begin(struct host_views *host, const struct voxel_job *job);

/* Emits `voxels` and clears them. */
MUST_CHECK int host_views_emit(struct host_views *host);

/* The pixels that a rectangle touches once it has grown by the slack. False if there are none. */
static inline bool host_views_area(const struct host_views *host, const struct camera *camera,
                                   const struct rectangle *pixels, struct area *area)
{
    const double sides[] = {(double)(int64_t)camera->width, (double)(int64_t)camera->height};

    for (unsigned axis = 0; axis < 2; axis++) {
        double low = pixels->low[axis] - host->problem.slack + 0.5;
        double high = pixels->high[axis] + host->problem.slack + 1.5;

        if (low >= sides[axis] || high < 1)
            return false;
        area->low[axis] = (size_t)(int64_t)(low > 0 ? low : 0);
        area->high[axis] = (size_t)(int64_t)(high < sides[axis] ? high : sides[axis]);
    }
    return true;
}

static inline bool host_views_lies_within(const struct camera *camera,
                                          const struct rectangle *pixels)
{
    return pixels->low[0] >= 0 && pixels->high[0] < (double)camera->width - 1 &&
           pixels->low[1] >= 0 && pixels->high[1] < (double)camera->height - 1;
}

/* Whether the centre of a footprint is in the image. One without bounds has none. */
static inline bool host_views_in_view(const struct camera *camera,
                                      const struct rectangle *footprint)
{
    double twice_x = footprint->low[0] + footprint->high[0];
    double twice_y = footprint->low[1] + footprint->high[1];

    return twice_x >= -1 && twice_x < 2 * (double)(int64_t)camera->width - 1 && twice_y >= -1 &&
           twice_y < 2 * (double)(int64_t)camera->height - 1;
}

static inline float host_views_evidence(const struct host_views *host, size_t view,
                                        const struct rectangle *footprint)
{
    struct area area;

    if (!host_views_area(host, &host->job->views[view].camera, footprint, &area))
        return 0;

    size_t pixels = (area.high[0] - area.low[0]) * (area.high[1] - area.low[1]);
    return (float)(area_sums_total(&host->sums[view], &area) / (double)(int64_t)pixels);
}

/* K, for a voxel that so many cameras have in view. */
static inline size_t host_views_needed(const struct voxel_job *job, size_t in_view)
{
    return job->at_least_half && (in_view + 1) / 2 > job->least ? (in_view + 1) / 2 : job->least;
}

/* The K-th largest of `count` evidences, or 0 if there are too few. Reorders them. */
float host_views_value(float *evidence, size_t count, size_t needed);

#endif
