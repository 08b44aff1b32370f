#include "op/voxel/slabs.h"

#include "base/size.h"
#include "device/multi/job_copy.h"
#include "device/multi/multi_device.h"

static uint64_t first_plane(const struct voxel_grid *whole, size_t slab, size_t slabs)
{
    return whole->counts[0] * slab / slabs;
}

size_t slab_count(const void *problem, size_t devices)
{
    return size_min(devices, ((const struct voxel_problem *)problem)->grid.counts[0]);
}

void slab_select(void *problem, size_t slab, size_t slabs)
{
    struct voxel_grid *grid = &((struct voxel_problem *)problem)->grid;
    const struct voxel_grid whole = *grid;
    uint64_t first = first_plane(&whole, slab, slabs);

    grid->counts[0] = first_plane(&whole, slab + 1, slabs) - first;
    grid->origin.at[0] = grid_coordinate(&whole, 0, (double)first);
}

/* Replaces `later` with the voxels from `first` on. */
static int cut_runs(const struct runs *voxels, uint64_t first, struct runs *later)
{
    const struct run *table = runs_table(voxels);
    const float *values = (const void *)voxels->values.data;

    runs_clear(later);
    for (const struct run *run = table; run < table + runs_count(voxels); run++) {
        uint64_t skipped = size_clamp(first, run->offset, run->offset + run->length) - run->offset;

        if (skipped < run->length &&
            runs_append(later, run->offset + skipped, run->length - skipped, values + skipped,
                        sizeof *values) < 0)
            return -1;
        values += run->length;
    }
    return 0;
}

static int take_voxels(void *context, const struct runs *voxels)
{
    struct slab_task *task = context;

    if (!task->direct)
        return runs_join(task->kept, voxels);
    if (runs_count(voxels) > 0 && runs_table(voxels)->offset < task->emitted) {
        if (cut_runs(voxels, task->emitted, task->kept) < 0)
            return -1;
        voxels = task->kept;
    }
    if (runs_count(voxels) == 0)
        return 0;

    const struct run *last = &runs_table(voxels)[runs_count(voxels) - 1];
    task->emitted = last->offset + last->length;
    return task->direct->emit(task->direct->context, voxels);
}

void slab_reset(void *data)
{
    struct slab_task *task = data;

    task->job.emit = take_voxels;
    task->job.context = task;
    runs_clear(task->kept);
}

int slab_split(struct op_plan *plan, const void *data, unsigned queue)
{
    const struct voxel_grid *grid = &((const struct voxel_problem *)plan->problem)->grid;
    const struct voxel_job *job = data;
    size_t slabs = multi_plan_parts(plan);
    struct slab_task tasks[MULTI_MAX_DEVICES];
    struct runs kept[MULTI_MAX_DEVICES] = {0};

    for (size_t i = 0; i < slabs; i++)
        tasks[i] =
            (struct slab_task){*job, i == 0 && !multi_races(plan->device) ? job : NULL, &kept[i]};

    int status = multi_plan_run(plan, tasks, slabs, queue);
    for (size_t i = 0; i < slabs; i++) {
        if (status == 0 && !tasks[i].direct && runs_count(&kept[i]) > 0) {
            runs_shift(&kept[i], first_plane(grid, i, slabs) * grid->counts[1] * grid->counts[2]);
            status = job->emit(job->context, &kept[i]);
        }
        runs_free(&kept[i]);
    }
    return status;
}

static const struct view *copy_views(struct job_copy *copy, const struct view *views, size_t count)
{
    struct view *copies = job_copy_input(copy, views, count * sizeof *views);
    struct spans *images = job_copy_alloc(copy, count * sizeof *images);

    for (size_t i = 0; copies && images && i < count; i++) {
        const struct spans *image = views[i].image;

        images[i] = (struct spans){image->row_length, job_copy_buffer(copy, &image->table),
                                   job_copy_buffer(copy, &image->values)};
        copies[i].image = &images[i];
    }
    return copies;
}

void slab_copy(const void *problem, void *data, struct job_copy *copy)
{
    struct slab_task *task = data;

    (void)problem;
    task->job.views = copy_views(copy, task->job.views, task->job.count);
    task->kept = job_copy_runs(copy, task->kept);
}
