/* Voxels that have been emitted cannot be taken back, so a GPU's are held in batches, and each
 * batch goes on when its sample has passed. Most jobs are one batch. */
#include "op/voxel/check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/size.h"
#include "device/check/sample.h"
#include "op/rays/operation.h"

#define BATCH_SIZE (64 * MIB)

/* Rounding may move the edge of a footprint to the next pixel, or a ray to the next voxel, and then
 * a value changes by any amount. So a sample fails only if more than a few of its voxels differ,
 * and more than a share of those that are lit. A result of so few that this says nothing counts as
 * blank, and the processor's takes its place. */
#define TOLERANCE 1e-3F
enum {
    FEW_VOXELS = 4,
    BLANK_VOXELS = 2 * FEW_VOXELS,
    LIT_PER_DIFFERING = 16
};

/* To make its rays takes about as long as to follow them through this many planes. */
#define RAYS_MARGIN 32

struct voxel_check {
    struct check check;
    const struct voxel_job *job;
    double share;
    struct runs batch;
    uint64_t first; /* the batch has all the GPU's voxels from here up to `end` */
    uint64_t end;
    struct span last_lit;
};

static int init(struct op_plan *plan)
{
    ((struct voxel_check *)plan)->last_lit = SAMPLE_ANYWHERE;
    return 0;
}

static void release(struct op_plan *plan)
{
    runs_free(&((struct voxel_check *)plan)->batch);
}

static const uint64_t *sides_of(const struct voxel_check *own)
{
    return ((const struct voxel_problem *)own->check.plan.problem)->grid.counts;
}

static uint64_t volume_of(const struct voxel_check *own)
{
    return sides_of(own)[0] * sides_of(own)[1] * sides_of(own)[2];
}

/* The processor can follow rays through some planes, but does views only for the whole grid. */
static uint64_t unit_voxels(const struct voxel_check *own)
{
    const uint64_t *sides = sides_of(own);

    return (own->check.plan.operation == &rays_operation ? 1 : sides[0]) * sides[1] * sides[2];
}

/* Goes through the voxels of some runs. */
struct cursor {
    const struct run *run;
    size_t runs_left;
    uint64_t within;
    const float *value;
};

static struct cursor cursor_of(const struct runs *runs)
{
    return (struct cursor){runs_table(runs), runs_count(runs), 0, (const void *)runs->values.data};
}

static uint64_t cursor_offset(const struct cursor *cursor)
{
    return cursor->runs_left > 0 ? cursor->run->offset + cursor->within : UINT64_MAX;
}

/* Moves to the first voxel at or after `offset`. */
static void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    while (cursor_offset(cursor) < offset) {
        uint64_t step =
            size_min(offset - cursor_offset(cursor), cursor->run->length - cursor->within);

        cursor->value += step;
        cursor->within += step;
        if (cursor->within == cursor->run->length)
            *cursor = (struct cursor){cursor->run + 1, cursor->runs_left - 1, 0, cursor->value};
    }
}

struct comparison {
    struct cursor found;
    uint64_t first;
    uint64_t end;
    bool is_whole; /* those are the bounds of the grid */
    uint64_t lit;  /* in either result */
    uint64_t differing;
    struct runs expected; /* complete if no more than BLANK_VOXELS are lit */
};

/* Counts the voxels below `end`. */
static void count_differences(struct comparison *comparison, struct cursor expected, uint64_t end)
{
    struct cursor *found = &comparison->found;
    uint64_t offset;

    cursor_seek(&expected, comparison->first);
    while ((offset = size_min(cursor_offset(found), cursor_offset(&expected))) < end) {
        float value = cursor_offset(found) == offset ? *found->value : 0;
        float right = cursor_offset(&expected) == offset ? *expected.value : 0;

        /* Vulkan may flush subnormal numbers to zero. */
        comparison->differing +=
            !(value == right || fabsf(value - right) <= TOLERANCE * right + FLT_MIN);
        comparison->lit++;
        cursor_seek(found, offset + 1);
        cursor_seek(&expected, offset + 1);
    }
}

static uint64_t end_of(const struct runs *voxels)
{
    const struct run *last = &runs_table(voxels)[runs_count(voxels) - 1];

    return last->offset + last->length;
}

static int take_expected(void *context, const struct runs *voxels)
{
    struct comparison *comparison = context;

    if (runs_count(voxels) > 0)
        count_differences(comparison, cursor_of(voxels), size_min(end_of(voxels), comparison->end));
    return comparison->lit <= BLANK_VOXELS && comparison->is_whole
               ? runs_join(&comparison->expected, voxels)
               : 0;
}

static int judge(struct voxel_check *own, struct comparison *comparison)
{
    count_differences(comparison, (struct cursor){0}, comparison->end);
    if (comparison->differing > FEW_VOXELS + comparison->lit / LIT_PER_DIFFERING)
        return check_fail(&own->check, "%" PRIu64 " of %" PRIu64 " voxels differ",
                          comparison->differing, comparison->lit);
    if (comparison->differing == 0 || comparison->lit > BLANK_VOXELS || !comparison->is_whole)
        return 0;
    runs_clear(&own->batch);
    return runs_join(&own->batch, &comparison->expected);
}

static int compare(struct check *check, const void *job, struct span units, unsigned queue)
{
    struct voxel_check *own = (struct voxel_check *)check;
    uint64_t unit = unit_voxels(own);
    uint64_t planes = unit / (sides_of(own)[1] * sides_of(own)[2]);
    uint64_t first = own->first / unit + units.first;
    struct comparison comparison = {cursor_of(&own->batch), size_max(first * unit, own->first),
                                    size_min((first + units.count) * unit, own->end)};
    struct voxel_job piece = *(const struct voxel_job *)job;

    piece.emit = take_expected;
    piece.context = &comparison;
    piece.planes = (struct span){first * planes, units.count * planes};
    cursor_seek(&comparison.found, comparison.first);
    comparison.is_whole = comparison.first == 0 && comparison.end == volume_of(own);

    int status = check_run_on_processor(check, &piece, queue);
    if (status == 0)
        status = judge(own, &comparison);
    runs_free(&comparison.expected);
    return status;
}

static int end_batch(struct voxel_check *own, uint64_t end)
{
    uint64_t unit = unit_voxels(own);
    size_t count = runs_count(&own->batch);
    struct span lit = {0};
    struct sample_space units = {
        .length = size_div_up(end, unit) - own->first / unit,
        .margin = RAYS_MARGIN,
        .compare = compare,
    };

    if (sample_check_runs(&own->check, &own->batch, own->first, volume_of(own)) < 0)
        return -1;
    units.share = own->share * (double)(units.length * unit) / (double)volume_of(own);
    if (own->batch.values.size > BLANK_VOXELS * sizeof(float)) {
        uint64_t offset = runs_table(&own->batch)[sample_random(&own->check, count)].offset;

        lit = (struct span){offset / unit - own->first / unit, 1};
    }
    sample_focus(&units, lit, &own->last_lit);
    own->end = end;
    if (sample_check(&own->check, own->job, 0, units) < 0 ||
        (runs_count(&own->batch) > 0 && own->job->emit(own->job->context, &own->batch) < 0))
        return -1;
    runs_clear(&own->batch);
    own->first = end;
    return 0;
}

static int hold(void *context, const struct runs *voxels)
{
    struct voxel_check *own = context;
    struct runs *batch = &own->batch;

    if (runs_count(voxels) > 0 && batch->table.size + batch->values.size >= BATCH_SIZE &&
        end_batch(own, end_of(batch)) < 0)
        return -1;
    return runs_join(batch, voxels);
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct voxel_check *own = (struct voxel_check *)plan;
    const struct voxel_problem *problem = plan->problem;
    struct voxel_job job = *(const struct voxel_job *)data;
    size_t lit_pixels = 1;

    for (size_t i = 0; i < job.count; i++)
        lit_pixels += spans_value_count(job.views[i].image);
    own->share = (double)lit_pixels / (double)(problem->lit_pixels + 1);
    own->job = data;
    own->first = 0;
    runs_clear(&own->batch);
    job.emit = hold;
    job.context = own;
    if (check_run_on_gpu(&own->check, &job, queue) < 0)
        return -1;
    return end_batch(own, volume_of(own));
}

const struct implementation voxel_check = {
    .plan_size = sizeof(struct voxel_check),
    .init = init,
    .release = release,
    .run = run,
};
