#include "op/views/host.h"

int host_views_init(struct op_plan *plan)
{
    ((struct host_views *)plan)->problem = *(const struct voxel_problem *)plan->problem;
    return 0;
}

void host_views_release(struct op_plan *plan)
{
    struct host_views *host = (struct host_views *)plan;

    for (size_t i = 0; i < RIG_MAX_CAMERAS; i++)
        area_sums_free(&host->sums[i]);
    runs_free(&host->voxels);
}

static int build_sums(void *context, size_t index, unsigned worker)
{
    struct host_views *host = context;
    const struct view *view = &host->job->views[index];

    (void)worker;
    return area_sums_build(&host->sums[index], view->image, view->camera.height);
}

static double share_moving(const struct view *view)
{
    return (double)spans_value_count(view->image) /
           (double)(view->camera.width * view->camera.height);
}

int host_views_begin(struct host_views *host, const struct voxel_job *job)
{
    host->job = job;
    runs_clear(&host->voxels);
    for (size_t view = 0; view < job->count; view++) {
        size_t place = view;

        for (; place > 0 &&
               share_moving(&job->views[host->order[place - 1]]) > share_moving(&job->views[view]);
             place--)
            host->order[place] = host->order[place - 1];
        host->order[place] = view;
    }
    return pool_run(host->plan.device->host.pool, job->count, build_sums, host);
}

int host_views_emit(struct host_views *host)
{
    int status = host->job->emit(host->job->context, &host->voxels);

    runs_clear(&host->voxels);
    return status;
}

float host_views_value(float *evidence, size_t count, size_t needed)
{
    if (count < needed)
        return 0;
    for (size_t sorted = 1; sorted < count; sorted++) {
        for (size_t at = sorted; at > 0; at--) {
            float earlier = evidence[at - 1];
            float later = evidence[at];

            evidence[at - 1] = earlier > later ? earlier : later;
            evidence[at] = earlier < later ? earlier : later;
        }
    }
    return evidence[needed - 1];
}
