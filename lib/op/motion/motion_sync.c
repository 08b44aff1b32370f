/* The input side: whether the cameras are in step, and which of them have ended.
 *
 * Cameras go by frame number until their times contradict that, so those in step keep their numbers
 * and are never interpolated. A shard cannot know what its lead-in left out, so it takes only
 * those. */
#include "op/motion/motion_sync.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "op/voxel/spans_read.h"

enum {
    /* Others wait for a camera that has missed up to this many of its frames. */
    MOST_MISSED = 8
};

struct offset_range motion_sync_offsets(const struct motion_sync *sync)
{
    const struct named_cameras *named = sync->work->options.cameras;
    struct offset_range range = {0};

    for (size_t i = 0; i < named->offset_count; i++) {
        double offset =
            -clock_position(sync->clock, named->offsets[i].clock, (struct frame_stamp){0});

        range.earliest = fmin(range.earliest, offset);
        range.latest = fmax(range.latest, offset);
    }
    return range;
}

struct synced_camera *motion_sync_find(const struct motion_sync *sync, const char *tag)
{
    struct synced_camera *camera = sync->first;

    while (camera && strcmp(camera->tag, tag) != 0)
        camera = camera->next;
    return camera;
}

static void free_camera(struct synced_camera *camera)
{
    free(camera->tag);
    motion_camera_free(camera->frames);
    image_queue_free(&camera->queue);
    free(camera);
}

struct synced_camera *motion_sync_add(struct motion_sync *sync, const char *tag,
                                      struct camera_clock clock, const struct luma *mask)
{
    struct synced_camera *camera = allocate(1, sizeof *camera);
    struct synced_camera **end = &sync->first;
    bool only_retimes = sync->work->options.only_retimes;

    if (!camera)
        return NULL;
    *camera = (struct synced_camera){
        .tag = duplicate(tag),
        .clock = clock,
        .frames = only_retimes ? NULL : motion_camera_new(sync->work, mask),
        /* Only an offset makes more wait than that. */
        .queue = {&sync->spill, motion_delay(&sync->work->options) + MOST_MISSED},
        .done = clock_drops_frames(clock) ? -1 : INT64_MIN,
        .spacing = INFINITY,
    };
    if (!camera->tag || (!camera->frames && !only_retimes)) {
        free_camera(camera);
        return NULL;
    }
    while (*end)
        end = &(*end)->next;
    *end = camera;
    return camera;
}

/* A camera that starts late takes its place among the others, where a shard would have it from the
 * start. It is still the last of the list. */
static void place_newcomer(struct motion_sync *sync, struct synced_camera *newcomer)
{
    struct synced_camera **place = sync->current ? &sync->current->next : &sync->first;
    struct synced_camera **end = place;

    while (*end && *end != newcomer)
        end = &(*end)->next;
    *end = NULL;
    newcomer->next = *place;
    *place = newcomer;
}

/* Takes `spare` as the camera's next image. */
static int add_result(struct motion_sync *sync, struct synced_camera *camera,
                      const struct motion_output *out)
{
    camera->gave_result = true;
    if (clock_shift_time(camera->clock, &sync->spare.record.tags) < 0 ||
        image_queue_push(&camera->queue, &sync->spare) < 0)
        return -1;
    return motion_write_due(sync, out);
}

static int fetch_results(struct motion_sync *sync, struct synced_camera *camera,
                         const struct motion_output *out)
{
    while (motion_camera_is_ready(camera->frames)) {
        if (motion_camera_fetch(camera->frames, &sync->spare) < 0 ||
            add_result(sync, camera, out) < 0)
            return -1;
    }
    return 0;
}

static int end_camera(struct motion_sync *sync, struct synced_camera *camera,
                      const struct motion_output *out)
{
    if (camera->frames) {
        motion_camera_end(camera->frames);
        if (fetch_results(sync, camera, out) < 0)
            return -1;
    }
    camera->is_live = false;
    return 0;
}

/* Reads the current record into `spare`, as it is. */
static int read_motion(struct motion_sync *sync, struct source *in)
{
    struct motion_image *result = &sync->spare;
    const struct spans *spans = &sync->spans;
    struct image image;

    if (luma_describe(in, &image) < 0 || tags_copy(&result->record.tags, &in->record.tags) < 0 ||
        spans_read_image(&sync->spans, in, &image, engine_host(sync->work->engine), &sync->luma,
                         &sync->work->scratch) < 0)
        return -1;
    runs_clear(&result->runs);
    for (size_t i = 0; i < spans_count(spans); i++) {
        const struct row_span span = spans_table(spans)[i];

        if (runs_append(&result->runs, span.row * image.width + span.begin, span.end - span.begin,
                        spans_values(spans) + span.first, sizeof(float)) < 0)
            return -1;
    }
    result->stamp = frame_stamp_of(&result->record.tags);
    result->record.sparse = true;
    image_drop_colors(&result->record.tags);
    return image_to_record(&(struct image){pixfmt_packed(1), DTYPE_F32, image.width, image.height},
                           &result->record);
}

/* Ends the moment. */
int motion_sync_pause(struct motion_sync *sync, const struct motion_output *out)
{
    for (struct synced_camera *camera = sync->first; camera; camera = camera->next) {
        double patience = sync->in_shard ? 0 : MOST_MISSED * synced_interval(sync, camera);

        if (camera->is_live && (double)camera->absence++ > patience &&
            end_camera(sync, camera, out) < 0)
            return -1;
    }
    sync->current = NULL;
    return motion_write_due(sync, out);
}

static void update_clock(struct motion_sync *sync, const struct synced_camera *camera,
                         const struct tags *tags)
{
    const struct frame_stamp stamp = frame_stamp_of(tags);
    struct common_clock *clock = &sync->clock;

    if (stamp.rate > clock->rate && !(clock->by_time && sync->has_written)) {
        clock->rate = stamp.rate;
        tags_integers(tags, "rate", sync->rate, COUNT_OF(sync->rate));
    }
    clock->by_time |= named_cameras_use_seconds(sync->work->options.cameras);
    for (const struct synced_camera *other = sync->first; other && !clock->by_time;
         other = other->next)
        clock->by_time = other != camera && other->is_live &&
                         clock_is_out_of_step(clock->rate, other->last, stamp);
}

/* Whether an unsharded run might interpolate, or order its results in another way. */
static bool needs_whole_run(const struct motion_sync *sync, const struct synced_camera *camera,
                            struct frame_stamp stamp)
{
    struct offset_range offsets = motion_sync_offsets(sync);
    bool is_alone = !camera->next && sync->first == camera;

    if (sync->clock.by_time || (camera->seen > 0 && !camera->is_live))
        return true;
    if (is_alone)
        return false;
    if (camera->seen > 0 && stamp.number > camera->last.number + 1 &&
        offsets.latest != offsets.earliest)
        return true;
    return stamp.number < sync->moment && sync->work->options.mode == MOTION_CENTERED;
}

/* Whether its last frame comes before frame 0, and before the frame that 0 may be interpolated
 * from. */
static bool is_dropped(const struct motion_sync *sync, const struct synced_camera *camera)
{
    return clock_drops_frames(camera->clock) &&
           synced_position(sync, camera, camera->last) <=
               CLOCK_TOLERANCE - clock_period(sync->clock, camera->last);
}

static void note_spacing(const struct motion_sync *sync, struct synced_camera *camera,
                         struct frame_stamp stamp)
{
    double spacing = stamp.periods - camera->last.periods;

    if (sync->clock.by_time && spacing <= 0 && camera->spacing > 0)
        warning("camera %s: the time of frame %" PRId64
                " is no later than that of the frame before; such frames are left out",
                camera->tag, stamp.number);
    camera->spacing = fmin(camera->spacing, spacing);
}

int motion_sync_take(struct motion_sync *sync, struct synced_camera *camera, struct source *in,
                     const struct motion_output *out)
{
    const struct frame_stamp stamp = frame_stamp_of(&in->record.tags);

    update_clock(sync, camera, &in->record.tags);

    int64_t moment = clock_frame(clock_position(sync->clock, (struct camera_clock){0}, stamp));
    if ((moment != sync->moment || in->record.lead_in != sync->is_lead_in) &&
        motion_sync_pause(sync, out) < 0)
        return -1;
    if (sync->in_shard && needs_whole_run(sync, camera, stamp))
        return fail("camera %s: found frame %" PRId64 " out of step with the other cameras, which "
                    "shards cannot pair by time: run tshard after vmotion",
                    camera->tag, stamp.number);
    if (camera->seen == 0)
        place_newcomer(sync, camera);
    else
        note_spacing(sync, camera, stamp);
    sync->moment = moment;
    sync->is_lead_in = in->record.lead_in;
    sync->current = camera;
    camera->seen++;
    camera->last = stamp;
    camera->is_live = true;
    camera->absence = 0;
    if (is_dropped(sync, camera))
        return 0;
    camera->taken++;
    if (!camera->frames)
        return read_motion(sync, in) < 0 ? -1 : add_result(sync, camera, out);
    if (motion_camera_take(camera->frames, in) < 0 || fetch_results(sync, camera, out) < 0)
        return -1;
    return motion_write_due(sync, out);
}

int motion_sync_finish(struct motion_sync *sync, const struct motion_output *out)
{
    sync->is_finished = true;
    sync->is_lead_in = false;
    for (struct synced_camera *camera = sync->first; camera; camera = camera->next) {
        if (camera->is_live && end_camera(sync, camera, out) < 0)
            return -1;
    }
    return motion_write_due(sync, out);
}

void motion_sync_reset(struct motion_sync *sync)
{
    for (struct synced_camera *camera = sync->first, *next; camera; camera = next) {
        next = camera->next;
        free_camera(camera);
    }
    tags_free(&sync->instant);
    motion_image_free(&sync->spare);
    interpolator_free(&sync->interpolator);
    spill_free(&sync->spill);
    spans_free(&sync->spans);
    block_free(&sync->luma.pixels);
    *sync = (struct motion_sync){sync->work};
}
