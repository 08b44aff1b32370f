/* Voxels by the definition: every camera is asked about every voxel. */
#include "op/views/host.h"

static struct views_plan *create(struct device *device, const struct views_problem *problem)
{
    return host_views_new(sizeof(struct host_views), device, problem);
}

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

static float ask_voxel(const struct host_views *host, const uint64_t index[3])
{
    const struct views_job *job = host->job;
    struct lens_batch batch;
    float evidence[RIG_MAX_CAMERAS];
    size_t in_view = 0;

    for (unsigned corner = 0; corner < 8; corner++) {
        for (unsigned axis = 0; axis < 3; axis++)
            batch.world[axis][corner] = grid_coordinate(
                &host->plan.problem.grid, axis, (double)(index[axis] + (corner >> axis & 1)));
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

static int run(struct views_plan *plan, const struct views_job *job)
{
    struct host_views *host = (struct host_views *)plan;
    const uint64_t *counts = plan->problem.grid.counts;

    if (host_views_begin(host, job) < 0)
        return -1;
    for (uint64_t offset = 0; offset < counts[0] * counts[1] * counts[2]; offset++) {
        const uint64_t index[] = {offset / counts[2] / counts[1], offset / counts[2] % counts[1],
                                  offset % counts[2]};
        const struct lit_voxel voxel = {offset, ask_voxel(host, index)};

        if (voxel.value > 0 && job->emit(job->context, &voxel, 1) < 0)
            return -1;
    }
    return 0;
}

const struct views_functions ref_views = {.create = create, .destroy = host_views_free, .run = run};
