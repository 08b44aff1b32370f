/* Voxels by the definition: every voxel is evaluated for every camera. */
#include "op/views/host.h"

/* False if a corner has no pixel. */
static bool bound_corners(const struct lens_batch *corners, struct rectangle *bounds)
{
    *bounds = (struct rectangle){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (unsigned axis = 0; axis < 2; axis++) {
        for (const double *pixel = corners->pixel[axis]; pixel < corners->pixel[axis] + 8;
             pixel++) {
            if (isnan(*pixel))
                return false;
            bounds->low[axis] = *pixel < bounds->low[axis] ? *pixel : bounds->low[axis];
            bounds->high[axis] = *pixel > bounds->high[axis] ? *pixel : bounds->high[axis];
        }
    }
    return true;
}

static float evaluate_voxel(const struct host_views *host, const uint64_t index[3])
{
    const struct voxel_job *job = host->job;
    struct lens_batch batch;
    float evidence[RIG_MAX_CAMERAS];
    size_t in_view = 0;

    for (unsigned corner = 0; corner < 8; corner++) {
        for (unsigned axis = 0; axis < 3; axis++)
            batch.world[axis][corner] = grid_coordinate(
                &host->problem.grid, axis, (double)(index[axis] + (corner >> axis & 1)));
    }
    for (size_t view = 0; view < job->count; view++) {
        const struct camera *camera = &job->views[view].camera;
        struct rectangle footprint;

        lens_project(ISA_PORTABLE, &camera->lens, &camera->pose, &batch, 8);
        if (bound_corners(&batch, &footprint) && host_views_in_view(camera, &footprint))
            evidence[in_view++] = host_views_evidence(host, view, &footprint);
    }
    return host_views_value(evidence, in_view, host_views_needed(job, in_view));
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_job *job = data;
    struct host_views *host = (struct host_views *)plan;
    const uint64_t *counts = host->problem.grid.counts;

    (void)queue;
    if (host_views_begin(host, job) < 0)
        return -1;
    for (uint64_t offset = 0; offset < counts[0] * counts[1] * counts[2]; offset++) {
        const uint64_t index[] = {offset / counts[2] / counts[1], offset / counts[2] % counts[1],
                                  offset % counts[2]};
        float value = evaluate_voxel(host, index);

        if (value > 0 && (runs_append(&host->voxels, offset, 1, &value, sizeof value) < 0 ||
                          host_views_emit(host) < 0))
            return -1;
    }
    return 0;
}

const struct implementation views_ref = {
    .plan_size = sizeof(struct host_views),
    .init = host_views_init,
    .release = host_views_release,
    .run = run,
};
