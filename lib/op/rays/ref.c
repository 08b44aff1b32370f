/* Voxels by the definition: every ray is walked from end to end through a dense grid. */
#include <stdlib.h>

#include "base/size.h"
#include "op/rays/host.h"

#define MOST_VOXELS ((uint64_t)1 << 28)

static uint64_t volume_of(const struct voxel_grid *grid)
{
    return grid->counts[0] * grid->counts[1] * grid->counts[2];
}

static const char *unsupported(const void *problem)
{
    if (volume_of(&((const struct voxel_problem *)problem)->grid) > MOST_VOXELS)
        return "it holds the whole grid, and so takes at most 2^28 voxels";
    return host_rays_unsupported(problem);
}

static void add_walk(struct walk walk, const int64_t sides[3], double *sums)
{
    int64_t *index = walk.start;
    int64_t *next = walk.first;

    for (int64_t now = WALK_TICK_END;;) {
        int64_t soonest = INT64_MAX;

        for (unsigned axis = 0; axis < 3; axis++) {
            if (next[axis] <= now) {
                index[axis] += walk.sign[axis];
                next[axis] += walk.period[axis];
            }
            if (index[axis] < 0 || index[axis] >= sides[axis])
                return;
            soonest = next[axis] < soonest ? next[axis] : soonest;
        }
        sums[(index[0] * sides[1] + index[1]) * sides[2] + index[2]] +=
            walk_share(walk.ray->value, walk.near, walk.fade, now);
        now = soonest | WALK_TICK_END;
    }
}

static void add_view(const struct voxel_problem *problem, const struct view *view, double *sums)
{
    struct ray_source ray_source = host_rays_source(problem, view);
    struct ray rays[WALK_BATCH];
    struct walk walks[WALK_BATCH];

    for (size_t first = 0; first < spans_value_count(view->image); first += WALK_BATCH) {
        size_t count = walk_start(&ray_source.source, rays,
                                  host_rays_generate(&ray_source, first, rays), walks);

        for (size_t i = 0; i < count; i++)
            add_walk(walks[i], ray_source.source.sides, sums);
    }
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_problem *problem = plan->problem;
    const struct voxel_job *job = data;
    uint64_t volume = volume_of(&problem->grid);
    double *sums = allocate(volume, sizeof *sums);
    struct runs voxels = {0};
    int status = 0;

    (void)queue;
    if (!sums)
        return -1;
    for (size_t i = 0; i < job->count; i++)
        add_view(problem, &job->views[i], sums);
    for (uint64_t offset = 0; status == 0 && offset < volume; offset++) {
        float value = (float)sums[offset];

        if (value > 0)
            status = runs_append(&voxels, offset, 1, &value, sizeof value);
    }
    if (status == 0)
        status = job->emit(job->context, &voxels);
    runs_free(&voxels);
    free(sums);
    return status;
}

const struct implementation rays_ref = {.unsupported = unsupported, .run = run};
