#include "op/voxel/voxel.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "op/rays/operation.h"
#include "op/rig_fit/pairing.h"
#include "op/views/operation.h"
#include "op/voxel/camera_tags.h"
#include "op/voxel/frame_survey.h"
#include "op/voxel/grid_output.h"
#include "op/voxel/view_batch.h"
#include "op/voxel/voxel_clocks.h"

struct voxelizer {
    struct engine *engine;
    struct voxel_options options;
    struct rig rig;
    struct voxel_clocks clocks;
    struct frame_set set;
    struct pairing *pairing; /* while it is not known which camera is which */
    struct frame_survey survey;
    struct grid_output output;

    /* Set from the first frame on. */
    struct choice choice;
    struct op_plan *plan;
    struct voxel_problem problem; /* that the plan is for */
    struct view_batch batch;      /* frames of rays that are still to be summed */

    bool warned_of_absence[RIG_MAX_CAMERAS];
    bool has_shared_frame; /* of two cameras or more */

    /* The frame that is being written. */
    struct camera_input *inputs[RIG_MAX_CAMERAS];
    struct view views[RIG_MAX_CAMERAS];
    struct record record;
};

/* Any two lines of sight may cross by chance, so a third view is wanted if one can be spared. */
static size_t least_views(const struct voxel_options *options, size_t cameras)
{
    if (options->min_views > 0)
        return options->min_views;
    return cameras > 3 ? 3 : 2;
}

static bool uses_views(const struct voxelizer *voxelizer)
{
    return voxelizer->options.method != VOXEL_RAYS;
}

static int place_grid(struct voxelizer *voxelizer)
{
    const struct voxel_options *options = &voxelizer->options;
    const struct rig *rig = &voxelizer->rig;
    size_t views = least_views(options, rig->count);
    size_t needed = uses_views(voxelizer) ? views : 0;

    if (needed > rig->count)
        return fail_usage("found %zu camera%s in %s, expected at least the %zu of --min-views",
                          rig->count, rig->count == 1 ? "" : "s", options->rig, views);
    return frame_survey_start(&voxelizer->survey, options, rig, views, needed);
}

/* Of two problems of one run. */
static bool is_same_problem(const struct voxel_problem *a, const struct voxel_problem *b)
{
    return a->slack == b->slack && a->grid.voxel == b->grid.voxel &&
           memcmp(a->grid.counts, b->grid.counts, sizeof a->grid.counts) == 0 &&
           vector_distance(a->grid.origin, b->grid.origin) == 0;
}

/* The cost follows the motion, so no device can be chosen before the images are in. */
static int prepare_plan(struct voxelizer *voxelizer, size_t count)
{
    const struct voxel_options *options = &voxelizer->options;
    bool by_views = uses_views(voxelizer);
    struct voxel_problem problem = {voxelizer->survey.grid, voxelizer->survey.slack,
                                    (float)fmin(options->min_value, FLT_MAX), options->attenuation,
                                    count};
    const struct work work = {by_views ? &views_operation : &rays_operation, {&problem}};
    struct choice *choice = &voxelizer->choice;

    for (size_t i = 0; i < count; i++)
        problem.lit_pixels += spans_value_count(voxelizer->views[i].image);

    bool chooses = !voxelizer->plan || engine_reconsider(voxelizer->engine, &work, choice);
    if (!chooses && is_same_problem(&problem, &voxelizer->problem))
        return 0;
    op_plan_free(voxelizer->plan);
    voxelizer->plan = NULL;
    if (chooses && engine_choose_for(voxelizer->engine, &work,
                                     by_views ? "voxels by views" : "voxels by rays", choice) < 0)
        return -1;
    voxelizer->problem = problem;
    voxelizer->plan = op_plan_new(work.operation, choice->device, &problem);
    return voxelizer->plan ? 0 : -1;
}

static int set_up(struct voxelizer *voxelizer, struct engine *engine)
{
    const struct voxel_options *options = &voxelizer->options;

    if (grid_request_check(&options->grid) < 0 ||
        rig_load(&voxelizer->rig, options->rig, options->encoding) < 0 ||
        voxel_clocks_start(&voxelizer->clocks, &voxelizer->rig, engine) < 0)
        return -1;
    voxelizer->engine = engine;
    voxelizer->set.rig = &voxelizer->rig;
    voxelizer->set.host = engine_host(engine);
    return place_grid(voxelizer);
}

struct voxelizer *voxelizer_new(struct engine *engine, const struct voxel_options *options)
{
    struct voxelizer *voxelizer = allocate(1, sizeof *voxelizer);

    if (!voxelizer)
        return NULL;
    voxelizer->options = *options;
    if (set_up(voxelizer, engine) == 0)
        return voxelizer;
    voxelizer_free(voxelizer);
    return NULL;
}

void voxelizer_free(struct voxelizer *voxelizer)
{
    if (!voxelizer)
        return;
    op_plan_free(voxelizer->plan);
    pairing_free(voxelizer->pairing);
    frame_survey_free(&voxelizer->survey);
    frame_set_free(&voxelizer->set);
    voxel_clocks_free(&voxelizer->clocks);
    rig_free(&voxelizer->rig);
    record_free(&voxelizer->record);
    view_batch_free(&voxelizer->batch);
    grid_output_free(&voxelizer->output);
    free(voxelizer);
}

uint64_t voxelizer_hash(const struct voxelizer *voxelizer)
{
    return voxelizer->rig.hash;
}

static void warn_of_absence(struct voxelizer *voxelizer, size_t count)
{
    const struct rig *rig = &voxelizer->rig;
    size_t least = uses_views(voxelizer) ? least_views(&voxelizer->options, count) : 0;

    for (size_t member = 0, next = 0; member < rig->count; member++) {
        if (next < count && voxelizer->inputs[next]->member == member) {
            next++;
        } else if (!voxelizer->warned_of_absence[member]) {
            warning("camera %s has no image for frame %" PRId64 "%s", rig->members[member].name,
                    voxelizer->set.frame,
                    count < least ? ", which leaves too few to agree on anything" : "");
            voxelizer->warned_of_absence[member] = true;
        }
    }
}

/* Cameras with clocks start and stop at their own times, so only one that never comes is missed. */
static void warn_of_unseen(const struct voxelizer *voxelizer)
{
    const struct frame_set *set = &voxelizer->set;
    bool is_seen[RIG_MAX_CAMERAS + 1] = {false};

    for (size_t i = 0; i < set->input_count; i++)
        is_seen[set->inputs[i].member] = true;
    for (size_t member = 0; set->input_count > 0 && member < set->rig->count; member++) {
        if (!is_seen[member])
            warning("camera %s has no images", set->rig->members[member].name);
    }
    if (set->input_count > 1 && !voxelizer->has_shared_frame)
        warning("by the rig's clocks, no two cameras filmed at the same time: the clocks hold only "
                "for the footage that they were found from");
}

static int tag_sightings(struct voxelizer *voxelizer, size_t count)
{
    const struct buffer *sightings = &voxelizer->survey.sightings;
    const struct camera *cameras[RIG_MAX_CAMERAS] = {NULL};
    struct tags *tags = &voxelizer->record.tags;

    for (size_t i = 0; i < count; i++)
        cameras[voxelizer->inputs[i]->member] = &voxelizer->inputs[i]->camera;
    if (camera_tags_set(tags, &voxelizer->rig, cameras) < 0)
        return -1;
    if (sightings->size == 0)
        return 0;
    return tags_set(tags, "sightings", TAG_REALS, sightings->data, sightings->size);
}

static int describe_grid(struct voxelizer *voxelizer)
{
    struct record *record = &voxelizer->record;

    record_clear(record);
    record->dtype = DTYPE_F32;
    record->sparse = true;
    return grid_to_record(&voxelizer->survey.grid, record);
}

/* Its time and rate are those of the first camera that has them. */
static int describe_frame(struct voxelizer *voxelizer, size_t count)
{
    static const char *const adopted[] = {"time", "rate"};
    struct record *record = &voxelizer->record;

    record->lead_in = voxelizer->set.lead_in;
    for (size_t key = 0; key < COUNT_OF(adopted); key++) {
        for (size_t i = 0; i < count && !tags_has(&record->tags, adopted[key]); i++) {
            if (tags_adopt(&record->tags, &voxelizer->inputs[i]->tags, adopted[key]) < 0)
                return -1;
        }
    }
    if (tags_set_integer(&record->tags, "frame", voxelizer->set.frame) < 0)
        return -1;
    return uses_views(voxelizer) ? tag_sightings(voxelizer, count) : 0;
}

static int take_runs(void *output, const struct runs *voxels)
{
    return grid_output_add(output, voxels);
}

static struct voxel_job job_of(struct voxelizer *voxelizer, const struct view *views, size_t count)
{
    return (struct voxel_job){
        .views = views,
        .count = count,
        .least = least_views(&voxelizer->options, count),
        .at_least_half = voxelizer->options.min_views == 0,
        .emit = take_runs,
        .context = &voxelizer->output,
    };
}

/* Without a sink, adds it to the sum. */
static int write_grid(struct voxelizer *voxelizer, const struct view *views, size_t count,
                      struct sink *out)
{
    const struct voxel_job job = job_of(voxelizer, views, count);

    if (describe_grid(voxelizer) < 0 ||
        (!voxelizer->options.accumulate && describe_frame(voxelizer, count) < 0) ||
        grid_output_begin(&voxelizer->output, &voxelizer->record, out) < 0 ||
        op_plan_run(voxelizer->plan, &job, 0) < 0)
        return -1;
    return grid_output_end(&voxelizer->output);
}

static int write_batch(struct voxelizer *voxelizer, struct sink *out)
{
    size_t count;
    const struct view *views = view_batch_take(&voxelizer->batch, &count);

    return count > 0 ? write_grid(voxelizer, views, count, out) : 0;
}

/* Rays add up, so the frames of a sum may share a job, and with it a GPU's grid. The last job waits
 * for write_sum. */
static int add_to_batch(struct voxelizer *voxelizer, size_t count)
{
    bool joins = voxelizer->plan->implementation->wants_batches &&
                 view_batch_has_room(&voxelizer->batch, count);

    if (!joins && write_batch(voxelizer, NULL) < 0)
        return -1;
    return view_batch_add(&voxelizer->batch, voxelizer->views, count);
}

/* A sum of one job is that job's grid, which is written as it is computed and never stored. */
static int write_sum(struct voxelizer *voxelizer, bool in_shard, struct sink *out)
{
    if (!in_shard && !voxelizer->output.has_sum && voxelizer->batch.count > 0)
        return write_batch(voxelizer, out);
    if (write_batch(voxelizer, NULL) < 0 || describe_grid(voxelizer) < 0)
        return -1;
    return grid_output_sum(&voxelizer->output, &voxelizer->record, in_shard, out);
}

static int finish_frame(struct voxelizer *voxelizer, struct sink *out)
{
    bool accumulates = voxelizer->options.accumulate;
    size_t count;

    if (frame_set_close(&voxelizer->set, voxelizer->inputs, &count) < 0)
        return -1;
    voxelizer->has_shared_frame |= count > 1;
    if (accumulates && voxelizer->set.lead_in)
        return 0;
    for (size_t i = 0; i < count; i++)
        voxelizer->views[i] =
            (struct view){voxelizer->inputs[i]->camera, &voxelizer->inputs[i]->image};

    const struct voxel_job job = job_of(voxelizer, voxelizer->views, count);
    if (frame_survey_add(&voxelizer->survey, &voxelizer->set, voxelizer->inputs, &job) < 0 ||
        prepare_plan(voxelizer, count) < 0)
        return -1;
    if (!voxelizer->clocks.retimer)
        warn_of_absence(voxelizer, count);
    if (accumulates && !uses_views(voxelizer))
        return add_to_batch(voxelizer, count);
    return write_grid(voxelizer, voxelizer->views, count, accumulates ? NULL : out);
}

struct image_taker {
    struct voxelizer *voxelizer;
    struct sink *out;
};

static int take_image(void *context, struct source *in)
{
    const struct image_taker *taker = context;
    struct frame_set *set = &taker->voxelizer->set;

    if ((frame_set_is_past(set, &in->record) && finish_frame(taker->voxelizer, taker->out) < 0) ||
        frame_set_add(set, in) < 0)
        return -1;
    return set->present == set->rig->count ? finish_frame(taker->voxelizer, taker->out) : 0;
}

static int take_retimed(void *context, const struct motion_image *image)
{
    const struct image_taker *taker = context;
    struct frame_set *set = &taker->voxelizer->set;

    if (frame_set_is_past(set, &image->record) && finish_frame(taker->voxelizer, taker->out) < 0)
        return -1;
    return frame_set_add_motion(set, image);
}

static int end_pairing(struct voxelizer *voxelizer, struct sink *out)
{
    int status =
        pairing_replay(voxelizer->pairing, take_image, &(struct image_taker){voxelizer, out});

    pairing_free(voxelizer->pairing);
    voxelizer->pairing = NULL;
    return status;
}

int voxelizer_image(struct voxelizer *voxelizer, struct source *in, struct sink *out)
{
    struct image_taker taker = {voxelizer, out};

    if (voxel_clocks_check(&voxelizer->clocks, in) < 0)
        return -1;
    if (voxelizer->clocks.is_retiming)
        return motion_frame(voxelizer->clocks.retimer, in,
                            &(struct motion_output){take_retimed, &taker});
    if (!voxelizer->pairing && !frame_set_needs_pairing(&voxelizer->set, &in->record))
        return take_image(&taker, in);
    if (!voxelizer->pairing)
        voxelizer->pairing = pairing_new(&voxelizer->set, voxelizer->options.note);
    if (!voxelizer->pairing || pairing_add(voxelizer->pairing, in) < 0)
        return -1;
    return pairing_is_decided(voxelizer->pairing) ? end_pairing(voxelizer, out) : 0;
}

int voxelizer_flush(struct voxelizer *voxelizer, bool in_shard, struct sink *out)
{
    const struct motion_output retimed = {take_retimed, &(struct image_taker){voxelizer, out}};

    if (voxelizer->clocks.is_retiming &&
        motion_flush(voxelizer->clocks.retimer, NULL, &retimed) < 0)
        return -1;
    if (voxelizer->pairing &&
        (pairing_finish(voxelizer->pairing) < 0 || end_pairing(voxelizer, out) < 0))
        return -1;
    if ((voxelizer->set.present > 0 && finish_frame(voxelizer, out) < 0) ||
        frame_survey_check(&voxelizer->survey) < 0 ||
        (!in_shard && frame_survey_finish(&voxelizer->survey) < 0))
        return -1;
    if (!in_shard && voxelizer->clocks.retimer)
        warn_of_unseen(voxelizer);
    frame_set_restart(&voxelizer->set);
    return voxelizer->options.accumulate ? write_sum(voxelizer, in_shard, out) : 0;
}
