#include "op/bench/projector.h"

#include "op/bench/test_scene.h"

const void *projector_pose(struct projector *projector, const struct bench_sizes *sizes)
{
    size_t lit = sizes->cameras * test_scene_moving_pixels(sizes);

    projector->by_views = (struct views_problem){
        .grid = projector->grid, .slack = 1, .cameras = sizes->cameras, .lit_pixels = lit};
    projector->by_rays = (struct rays_problem){
        .grid = projector->grid, .min_value = 0.001F, .cameras = sizes->cameras, .lit_pixels = lit};
    if (projector->method == OPERATION_VIEWS)
        return &projector->by_views;
    return &projector->by_rays;
}

int projector_open(struct projector *projector, struct device *device, const void *functions)
{
    const struct views_functions *views = functions;
    const struct rays_functions *rays = functions;

    projector->functions = functions;
    if (projector->method == OPERATION_VIEWS)
        projector->views_plan = views->create(device, &projector->by_views);
    else
        projector->rays_plan = rays->create(device, &projector->by_rays);
    return projector->views_plan || projector->rays_plan ? 0 : -1;
}

void projector_close(struct projector *projector)
{
    const struct views_functions *views = projector->functions;
    const struct rays_functions *rays = projector->functions;

    if (projector->views_plan)
        views->destroy(projector->views_plan);
    if (projector->rays_plan)
        rays->destroy(projector->rays_plan);
}

static void take(const struct projector *projector, uint64_t offset, const float *values,
                 size_t count)
{
    for (size_t i = 0; i < projector->window_count; i++)
        window_take(&projector->windows[i], offset, values, count);
}

static int take_voxels(void *projector, const struct lit_voxel *voxels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        take(projector, voxels[i].offset, &voxels[i].value, 1);
    return 0;
}

static int take_runs(void *projector, const struct runs *voxels)
{
    const float *values = (const void *)voxels->values.data;

    for (size_t i = 0; i < runs_count(voxels); i++) {
        const struct run *run = &runs_table(voxels)[i];

        take(projector, run->offset, values, run->length);
        values += run->length;
    }
    return 0;
}

int projector_run(struct projector *projector, const struct view *views, size_t count,
                  struct grid_window *windows, size_t window_count)
{
    const struct views_functions *by_views = projector->functions;
    const struct rays_functions *by_rays = projector->functions;
    const struct views_job views_job = {.views = views,
                                        .count = count,
                                        .least = count > 3 ? 3 : size_min(count, 2),
                                        .at_least_half = true,
                                        .emit = take_voxels,
                                        .context = projector};
    const struct rays_job rays_job = {
        .views = views, .count = count, .emit = take_runs, .context = projector};

    projector->windows = windows;
    projector->window_count = window_count;
    return projector->views_plan ? by_views->run(projector->views_plan, &views_job)
                                 : by_rays->run(projector->rays_plan, &rays_job);
}
