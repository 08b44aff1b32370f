/* The output side of motion_sync.h. A common frame is written if it is the nearest to some camera's
 * image. It shows the instant of the image that is nearest to it, and the others are interpolated.
 * On a rig's clock it shows its own instant: such cameras are seldom in phase, and the nearest
 * image would give uneven steps. */
#include "op/motion/motion_sync.h"

/* A camera is left out between images that are farther apart, in its own intervals: two dropped
 * frames are bridged. */
#define LONGEST_GAP 3.5

/* In common frames. A rig's clocks are estimates, so cameras that are in step are still a little
 * apart. A patch of an image this near to the instant is kept even without a counterpart. */
#define NEARLY_IN_STEP 0.1

static double position_of(const struct motion_sync *sync, const struct synced_camera *camera,
                          const struct motion_image *image)
{
    return synced_position(sync, camera, image->stamp);
}

/* The earliest frame that the camera's next image can be nearest to. */
static int64_t next_frame(const struct motion_sync *sync, const struct synced_camera *camera)
{
    const struct motion_image *front = image_queue_front(&camera->queue);
    const struct tags *pending = camera->frames ? motion_camera_pending(camera->frames) : NULL;

    if (front)
        return clock_frame(position_of(sync, camera, front));
    if (!camera->is_live)
        return INT64_MAX;

    int64_t frame = pending ? clock_frame(synced_position(sync, camera, frame_stamp_of(pending)))
                            : clock_frame(synced_position(sync, camera, camera->last)) + 1;
    return frame > camera->done ? frame : camera->done + 1;
}

/* Moves to the past the images of frames that are done. */
static int drop_done(struct motion_sync *sync, struct synced_camera *camera)
{
    while (image_queue_front(&camera->queue) && next_frame(sync, camera) <= camera->done) {
        if (image_queue_pop(&camera->queue, &sync->spare) < 0)
            return -1;
    }
    return 0;
}

/* The image that is nearest to the frame, or NULL if a nearer one may still come. */
static const struct motion_image *find_nearest(const struct motion_sync *sync, int64_t frame,
                                               double *position)
{
    const struct motion_image *nearest = NULL;
    double distance = INFINITY;
    bool is_open = false;

    for (const struct synced_camera *camera = sync->first; camera; camera = camera->next) {
        const struct motion_image *front = image_queue_front(&camera->queue);

        if (next_frame(sync, camera) != frame)
            continue;
        is_open |= !front;
        if (front &&
            fabs(position_of(sync, camera, front) - (double)frame) < distance - CLOCK_TOLERANCE) {
            nearest = front;
            *position = position_of(sync, camera, front);
            distance = fabs(*position - (double)frame);
        }
    }
    return is_open && distance > CLOCK_TOLERANCE ? NULL : nearest;
}

/* A camera that has not been seen yet may have any of the offsets or the clocks. */
static bool awaits_newcomers(const struct motion_sync *sync, int64_t frame)
{
    const struct rig *rig = sync->work->options.cameras->rig;
    const struct offset_range offsets = motion_sync_offsets(sync);
    const struct frame_stamp now = {sync->moment, sync->clock.rate, (double)sync->moment};

    for (size_t i = 0; rig && i < rig->count; i++) {
        if ((double)frame + 1 > clock_position(sync->clock, rig_clock_of(rig_first(rig, i)), now))
            return true;
    }
    return offsets.latest != offsets.earliest &&
           (double)frame + offsets.latest > (double)sync->moment;
}

/* Sets `is_writing` unless the next frame must wait. */
static int begin_frame(struct motion_sync *sync)
{
    int64_t frame = INT64_MAX;

    for (struct synced_camera *camera = sync->first; camera; camera = camera->next) {
        if (drop_done(sync, camera) < 0)
            return -1;
        frame = next_frame(sync, camera) < frame ? next_frame(sync, camera) : frame;
    }
    if (!sync->is_finished && awaits_newcomers(sync, frame))
        return 0;

    const struct motion_image *nearest = find_nearest(sync, frame, &sync->position);
    if (sync->work->options.cameras->rig)
        sync->position = (double)frame;
    sync->frame = frame;
    sync->is_writing = nearest != NULL;
    return nearest ? tags_copy(&sync->instant, &nearest->record.tags) : 0;
}

/* So that no later tool applies a clock again. */
static int tag_clock(const struct motion_sync *sync, const struct synced_camera *camera,
                     struct tags *tags)
{
    if (!camera->in_rig) {
        bool has_offsets = sync->work->options.cameras->offset_count > 0;

        return has_offsets ? tags_set_integer(tags, "clock", CLOCK_OF_OFFSETS) : 0;
    }
    if (clock_set_time(tags, sync->position / sync->clock.rate) < 0)
        return -1;
    return tags_set_integer(tags, "clock", rig_clock_tag(camera->in_rig));
}

static int write_image(struct motion_sync *sync, const struct synced_camera *camera,
                       struct motion_image *image, const struct motion_output *out)
{
    struct record *record = &image->record;

    if (named_cameras_check_rate(sync->work->options.cameras, sync->clock.rate) < 0 ||
        tags_set_integer(&record->tags, "frame", sync->frame) < 0 ||
        tag_clock(sync, camera, &record->tags) < 0)
        return -1;
    if (clock_period(sync->clock, image->stamp) != 1) {
        tags_remove(&record->tags, "duration");
        if (tags_set(&record->tags, "rate", TAG_INTEGERS, sync->rate, sizeof sync->rate) < 0)
            return -1;
    }
    sync->has_written = true;
    record->lead_in = sync->is_lead_in;
    return out->take(out->context, image);
}

static bool is_bridged(const struct motion_sync *sync, const struct synced_camera *camera,
                       double from, double to)
{
    return from < to && to - from <= LONGEST_GAP * synced_interval(sync, camera);
}

/* For an instant after the last of the past, and not after the front of the queue. */
static int write_between(struct motion_sync *sync, const struct synced_camera *camera,
                         const struct motion_output *out)
{
    const struct image_queue *queue = &camera->queue;
    struct timed_image images[] = {
        {&queue->past[1]}, {&queue->past[0]}, {image_queue_front(queue)}};
    const struct interpolation_options options = {
        engine_host(sync->work->engine)->isa,
        {camera->readout[0] * sync->clock.rate, camera->readout[1] * sync->clock.rate},
        camera->in_rig ? NEARLY_IN_STEP : 0};

    for (size_t i = 0; i < COUNT_OF(images); i++)
        images[i].time = position_of(sync, camera, images[i].image) - sync->position;
    if (!is_bridged(sync, camera, images[1].time, images[2].time))
        return 0;
    if (queue->past_count < 2 || !is_bridged(sync, camera, images[0].time, images[1].time))
        images[0].image = NULL;
    if (interpolate_motion(&sync->interpolator, images, &options, &sync->spare) < 0 ||
        tags_adopt(&sync->spare.record.tags, &sync->instant, "time") < 0)
        return -1;
    return write_image(sync, camera, &sync->spare, out);
}

/* Writes the camera's part in the frame, if it has one, unless that must wait. */
static int write_camera(struct motion_sync *sync, struct synced_camera *camera,
                        const struct motion_output *out)
{
    struct image_queue *queue = &camera->queue;
    struct motion_image *front;

    while ((front = image_queue_front(queue)) &&
           position_of(sync, camera, front) < sync->position - CLOCK_TOLERANCE) {
        if (image_queue_pop(queue, &sync->spare) < 0)
            return -1;
    }

    bool has_before =
        queue->past_count > 0 && !sync->in_shard &&
        is_bridged(sync, camera, position_of(sync, camera, queue->past), sync->position);
    if (!front && camera->is_live && (has_before || next_frame(sync, camera) <= sync->frame))
        return 0;
    camera->done = sync->frame;

    bool is_rolling =
        fabs(camera->readout[0] + camera->readout[1]) * sync->clock.rate > 2 * CLOCK_TOLERANCE;
    if (front && position_of(sync, camera, front) <= sync->position + CLOCK_TOLERANCE &&
        !(is_rolling && has_before &&
          is_bridged(sync, camera, position_of(sync, camera, queue->past),
                     position_of(sync, camera, front))))
        return write_image(sync, camera, front, out);
    return front && has_before ? write_between(sync, camera, out) : 0;
}

int motion_write_due(struct motion_sync *sync, const struct motion_output *out)
{
    for (;; sync->is_writing = false) {
        if (!sync->is_writing && begin_frame(sync) < 0)
            return -1;
        if (!sync->is_writing)
            return 0;
        for (struct synced_camera *camera = sync->first; camera; camera = camera->next) {
            if (camera->done < sync->frame && write_camera(sync, camera, out) < 0)
                return -1;
            if (camera->done < sync->frame)
                return 0;
        }
    }
}
