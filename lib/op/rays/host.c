#include "op/rays/host.h"

#include "base/size.h"

const char *host_rays_unsupported(const void *problem)
{
    const uint64_t *sides = ((const struct voxel_problem *)problem)->grid.counts;

    if (size_max(sides[0], size_max(sides[1], sides[2])) > WALK_LONGEST_SIDE)
        return "rays take a grid of at most 1048576 voxels a side";
    return NULL;
}

struct ray_source host_rays_source(const struct voxel_problem *problem, const struct view *view)
{
    const struct voxel_grid *grid = &problem->grid;
    struct vector origin = vector_minus(camera_position(&view->camera), grid->origin);
    struct ray_source ray_source = {.view = view, .min_value = problem->min_value};

    for (unsigned axis = 0; axis < 3; axis++) {
        ray_source.axes[axis] = camera_axis(&view->camera, axis);
        origin.at[axis] /= grid->voxel;
    }
    ray_source.source = walk_source_of(origin.at, grid->counts, problem->attenuation * grid->voxel);
    return ray_source;
}

size_t host_rays_generate(const struct ray_source *ray_source, size_t first, struct ray *rays)
{
    const struct spans *image = ray_source->view->image;
    const struct row_span *span = spans_of_value(image, first);
    const float *values = spans_values(image);
    size_t end = size_min(first + WALK_BATCH, spans_value_count(image));
    double x[WALK_BATCH];
    double y[WALK_BATCH];
    size_t bright = 0;
    size_t count = 0;

    for (size_t i = first; i < end; i++) {
        span += i - span->first == span->end - span->begin;
        x[bright] = (double)(int64_t)(span->begin + i - span->first);
        y[bright] = (double)(int64_t)span->row;
        rays[bright].value = values[i];
        bright += values[i] > ray_source->min_value;
    }
    lens_unproject_batch(&ray_source->view->camera.lens, x, y, bright);
    for (size_t i = 0; i < bright; i++) {
        struct vector way =
            vector_unit(vector_step(vector_step(ray_source->axes[2], ray_source->axes[0], x[i]),
                                    ray_source->axes[1], y[i]));

        rays[count] = (struct ray){{way.at[0], way.at[1], way.at[2]}, rays[i].value};
        count += isnan(x[i]) ? 0 : 1;
    }
    return count;
}
