/* Which camera and frame each record is, and what a shard must hold. */
#include "op/motion/motion.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/set.h"
#include "io/operand.h"
#include "kernels/array/convert.h"
#include "op/motion/camera_name.h"
#include "op/motion/motion_sync.h"
#include "op/rig_fit/camera_names.h"
#include "op/voxel/framing.h"

struct motion {
    struct motion_work work;
    struct motion_sync sync;
    struct shard shard; /* as it came */
    uint64_t mask_hash;
    struct set names; /* of all cameras so far, as options give them */
    struct luma masks[];
};

static int write_to_sink(void *sink, const struct motion_image *image)
{
    const struct piece payload = motion_image_piece(image);

    if (sink_begin(sink, &image->record) < 0 || sink_put(sink, &payload) < 0)
        return -1;
    return sink_end(sink);
}

struct motion_output motion_output_to(struct sink *sink)
{
    return (struct motion_output){write_to_sink, sink};
}

/* Rewrites an image as a byte a pixel, which is 1 where it was not 0. */
static int make_mask(struct luma *mask)
{
    struct block bytes = {0};

    if (buffer_prepare(&bytes.memory, mask->width, mask->height) < 0)
        return -1;
    convert(ISA_PORTABLE, DTYPE_BOOL, bytes.memory.data, mask->dtype, mask->pixels.data,
            bytes.memory.size);
    bytes.data = bytes.memory.data;
    bytes.size = bytes.memory.size;
    block_free(&mask->pixels);
    mask->pixels = bytes;
    mask->dtype = DTYPE_U8;
    return 0;
}

static int load_mask(struct motion *motion, const char *path, struct luma *mask)
{
    static const struct read_options plain = {.threads = 1};
    struct source *file = operand_open(path, &plain);
    struct image image;
    int status = file ? operand_lone_record(file) : -1;

    if (status == 0 && (luma_describe(file, &image) < 0 ||
                        luma_read(mask, file, &image, engine_host(motion->work.engine),
                                  &motion->work.scratch) < 0 ||
                        make_mask(mask) < 0))
        status = source_locate(file);
    if (status == 0) {
        motion->mask_hash = hash_bytes(motion->mask_hash, mask->pixels.data, mask->pixels.size);
        status = operand_lone_end(file);
    }
    source_free(file);
    return status;
}

struct motion *motion_new(struct engine *engine, const struct motion_options *options)
{
    struct motion *motion =
        allocate(1, sizeof *motion + options->mask_count * sizeof motion->masks[0]);

    if (!motion)
        return NULL;
    motion->work.engine = engine;
    motion->work.options = *options;
    motion->sync.work = &motion->work;
    for (size_t i = 0; i < options->mask_count; i++) {
        if (load_mask(motion, options->masks[i].path, &motion->masks[i]) < 0) {
            motion_free(motion);
            return NULL;
        }
    }
    return motion;
}

void motion_free(struct motion *motion)
{
    if (!motion)
        return;
    motion_sync_reset(&motion->sync);
    for (size_t i = 0; i < motion->work.options.mask_count; i++)
        block_free(&motion->masks[i].pixels);
    motion_work_free(&motion->work);
    set_free(&motion->names);
    free(motion);
}

int motion_mark(struct motion *motion, struct shard *shard)
{
    const struct named_cameras *named = motion->work.options.cameras;
    struct offset_range offsets = motion_sync_offsets(&motion->sync);
    uint64_t needed =
        motion_lead_in(&motion->work.options) + (uint64_t)(offsets.latest - offsets.earliest);

    if (named->rig)
        return fail(
            "found shards, which cannot be put on the rig's clock: run tshard after vmotion "
            "--cameras");
    for (size_t i = 0; i < named->offset_count; i++) {
        const struct camera_clock clock = named->offsets[i].clock;

        if (clock.seconds != 0 || clock.frames != floor(clock.frames))
            return fail("found shards, for which --offset must be in whole frames: or run tshard "
                        "after vmotion");
    }
    if (shard->overlap < needed)
        return fail("found shards with %" PRIu64 " frames of lead-in, expected %" PRIu64
                    ": use tshard --overlap %" PRIu64,
                    shard->overlap, needed, needed);
    motion->shard = *shard;
    motion->sync.in_shard = true;
    shard->overlap -= needed;
    shard->fingerprint = hash_number(shard->fingerprint, motion->mask_hash);
    return 0;
}

static const struct luma *mask_named(const struct motion *motion, const char *name)
{
    for (size_t i = motion->work.options.mask_count; i-- > 0;) {
        if (strcmp(name, motion->work.options.masks[i].camera) == 0)
            return &motion->masks[i];
    }
    return NULL;
}

/* The rolling shutter depends on how the frames were cropped and rotated. */
static int take_rig_clock(const struct motion *motion, struct synced_camera *camera,
                          const char *name, struct source *in)
{
    const struct named_cameras *named = motion->work.options.cameras;
    struct image image;
    struct phrase doubt; /* for vvoxel to warn of */

    camera->in_rig = named_cameras_in_rig(named, name);
    if (!camera->in_rig)
        return camera_names_refuse(named->rig, &name, 1, "vmotion");
    if (luma_describe(in, &image) < 0)
        return -1;

    const struct framing framing = framing_of(&in->record.tags, &image);
    struct camera fitted = *camera->in_rig;
    if (camera_fit(&fitted, &framing, &doubt) < 0)
        return fail_within("camera %s", name);
    camera->clock = rig_clock_of(&fitted);
    memcpy(camera->readout, fitted.timing.readout, sizeof camera->readout);
    return 0;
}

static struct synced_camera *find_camera(struct motion *motion, struct source *in)
{
    const struct named_cameras *named = motion->work.options.cameras;
    const struct tags *tags = &in->record.tags;
    const char *tag = tags_has(tags, "camera") ? tags_text(tags, "camera") : "";
    struct synced_camera *camera = motion_sync_find(&motion->sync, tag);
    struct phrase stem;
    bool is_new;

    if (camera)
        return camera;

    const char *name = camera_name_of(tags, &stem);
    if (set_add(&motion->names, name, &is_new) < 0)
        return NULL;
    camera = motion_sync_add(&motion->sync, tag, named_cameras_clock(named, name),
                             mask_named(motion, name));
    return camera && named->rig && take_rig_clock(motion, camera, name, in) < 0 ? NULL : camera;
}

/* Records without numbers are counted, in a shard from where its lead-in must have begun. */
static int number_frame(const struct motion *motion, const struct synced_camera *camera,
                        struct record *record)
{
    const struct shard *shard = &motion->shard;
    int64_t number = camera->seen > 0
                         ? camera->last.number + 1
                         : (int64_t)(shard->first - size_min(shard->first, shard->overlap));
    bool is_counted = !tags_integers(&record->tags, "frame", &number, 1);

    if (fabs((double)number) >= CLOCK_LIMIT)
        return fail("found the frame number %" PRId64 ", expected one within 2^52", number);
    if (is_counted && record->lead_in != (number < (int64_t)shard->first))
        return fail("found a shard of records that have no frame numbers and cannot be counted");
    if (camera->seen > 0 && number <= camera->last.number)
        return fail("camera %s: found frame %" PRId64 " after frame %" PRId64 ": name cameras "
                    "apart, or join the files of one, with --camera NAME=PATH",
                    camera->tag, number, camera->last.number);
    return is_counted ? tags_set_integer(&record->tags, "frame", number) : 0;
}

/* Lead-in is counted in frames of the source, so a camera that starts late may get too few. */
static int check_history(const struct motion *motion, const struct synced_camera *camera,
                         const struct record *record)
{
    uint64_t needed = motion_lead_in(&motion->work.options);
    int64_t number = frame_stamp_of(&record->tags).number;

    if (record->lead_in || motion->shard.first <= motion->shard.overlap ||
        camera->taken >= needed ||
        (double)number - fmax(camera->clock.frames, 0) <= (double)camera->taken)
        return 0;
    return fail("camera %s: found %" PRIu64 " of its frames before frame %" PRId64
                " in this shard, expected %" PRIu64 ": give tshard more --overlap",
                camera->tag, camera->taken, number, needed);
}

static int prepare_for_rig(const struct synced_camera *camera, struct tags *tags)
{
    if (tags_has(tags, "clock"))
        return fail("camera %s: found frames that --cameras or --offset has moved in time already, "
                    "expected the camera's own times",
                    camera->tag);
    return rig_clock_complete(camera->in_rig, tags) < 0 ? fail_within("camera %s", camera->tag) : 0;
}

int motion_frame(struct motion *motion, struct source *in, const struct motion_output *out)
{
    struct synced_camera *camera = find_camera(motion, in);

    if (!camera || number_frame(motion, camera, &in->record) < 0 ||
        check_history(motion, camera, &in->record) < 0 ||
        (camera->in_rig && prepare_for_rig(camera, &in->record.tags) < 0))
        return -1;
    return motion_sync_take(&motion->sync, camera, in, out);
}

static int check_names(const struct motion *motion)
{
    const struct motion_options *options = &motion->work.options;

    for (size_t i = 0; i < options->cameras->offset_count; i++) {
        if (!set_has(&motion->names, options->cameras->offsets[i].camera))
            return fail_unknown_camera(options->cameras->offsets[i].camera);
    }
    for (size_t i = 0; i < options->mask_count; i++) {
        if (!set_has(&motion->names, options->masks[i].camera))
            return fail_unknown_camera(options->masks[i].camera);
    }
    return 0;
}

int motion_flush(struct motion *motion, const struct shard *shard, const struct motion_output *out)
{
    struct motion_sync *sync = &motion->sync;

    /* What is due later belongs to the next shard, which has these frames as its lead-in. */
    if ((!shard || shard->last ? motion_sync_finish(sync, out) : motion_sync_pause(sync, out)) < 0)
        return -1;
    for (const struct synced_camera *camera = sync->first; !shard && camera;
         camera = camera->next) {
        if (!camera->gave_result)
            warning("%s%s has too few frames%s to show motion",
                    *camera->tag ? "camera " : "the input", camera->tag,
                    camera->taken < camera->seen ? " after its offset" : "");
    }

    bool had_cameras = sync->first != NULL;
    motion_sync_reset(sync);
    motion->shard = (struct shard){0};
    return had_cameras && (!shard || shard->index == 0) ? check_names(motion) : 0;
}
