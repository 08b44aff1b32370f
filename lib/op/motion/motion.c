/* Which camera and frame each record is, and when each result may be written. */
#include "op/motion/motion.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "io/operand.h"
#include "kernels/array/convert.h"
#include "op/motion/camera_name.h"
#include "op/motion/delay.h"
#include "op/motion/motion_camera.h"

struct setting {
    struct motion_setting given;
    struct luma mask;
    bool used;
};

struct camera {
    char *tag; /* empty for untagged records */
    struct motion_camera *frames;
    size_t rank; /* its place among the cameras of a frame, from 1; 0 until it is known */
    int64_t offset;
    int64_t number; /* of its last frame, before the offset */
    bool started;
    bool gave_result;
    bool counted; /* its records have no numbers of their own */
};

struct motion {
    struct motion_work work;
    struct buffer cameras;
    uint64_t mask_hash;

    /* Offsets put cameras out of step, so results wait for the one that is latest. */
    int64_t latest_offset;
    int64_t earliest_offset;
    struct delay delay;
    int64_t moment; /* the frame number that is being read */
    bool moment_is_lead_in;
    size_t last_rank; /* of the camera that was read last in that frame, or 0 */

    struct shard shard; /* as it came */
    struct setting settings[];
};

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

static int load_mask(struct motion *motion, struct setting *setting)
{
    static const struct read_options plain = {.threads = 1};
    struct source *file = operand_open(setting->given.mask, &plain);
    struct luma *mask = &setting->mask;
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
        allocate(1, sizeof *motion + options->setting_count * sizeof motion->settings[0]);

    if (!motion)
        return NULL;
    motion->work.engine = engine;
    motion->work.options = *options;
    for (size_t i = 0; i < options->setting_count; i++) {
        struct setting *setting = &motion->settings[i];

        setting->given = options->settings[i];
        if (setting->given.offset > motion->latest_offset)
            motion->latest_offset = setting->given.offset;
        if (setting->given.offset < motion->earliest_offset)
            motion->earliest_offset = setting->given.offset;
        if (setting->given.mask && load_mask(motion, setting) < 0) {
            motion_free(motion);
            return NULL;
        }
    }
    return motion;
}

static void forget_cameras(struct motion *motion)
{
    struct camera *cameras = (void *)motion->cameras.data;

    for (size_t i = 0; i < motion->cameras.size / sizeof *cameras; i++) {
        free(cameras[i].tag);
        motion_camera_free(cameras[i].frames);
    }
    motion->cameras.size = 0;
    motion->last_rank = 0;
    motion->shard = (struct shard){0};
    delay_free(&motion->delay);
}

void motion_free(struct motion *motion)
{
    if (!motion)
        return;
    forget_cameras(motion);
    for (size_t i = 0; i < motion->work.options.setting_count; i++)
        block_free(&motion->settings[i].mask.pixels);
    buffer_free(&motion->cameras);
    block_free(&motion->work.scratch);
    block_free(&motion->work.spent);
    record_free(&motion->work.record);
    runs_free(&motion->work.runs);
    free(motion);
}

int motion_refuse_setting(const struct motion_setting *setting)
{
    return fail("found no camera named %s, to which --offset or --mask refers", setting->camera);
}

int motion_mark(struct motion *motion, struct shard *shard)
{
    uint64_t needed = motion_depth(&motion->work.options) +
                      (uint64_t)(motion->latest_offset - motion->earliest_offset);

    if (shard->overlap < needed)
        return fail("found shards with %" PRIu64 " frames of lead-in, expected %" PRIu64
                    ": use tshard --overlap %" PRIu64,
                    shard->overlap, needed, needed);
    motion->shard = *shard;
    shard->overlap -= needed;
    shard->fingerprint = hash_number(shard->fingerprint, motion->mask_hash);
    return 0;
}

static struct setting *setting_for(struct motion *motion, const struct tags *tags)
{
    struct phrase stem;
    const char *name = camera_name_of(tags, &stem);

    for (size_t i = 0; i < motion->work.options.setting_count; i++) {
        if (strcmp(name, motion->settings[i].given.camera) == 0)
            return &motion->settings[i];
    }
    return NULL;
}

static struct camera *find_camera(struct motion *motion, const struct tags *tags)
{
    const char *tag = tags_has(tags, "camera") ? tags_text(tags, "camera") : "";
    size_t count = motion->cameras.size / sizeof(struct camera);
    struct camera *camera = (void *)motion->cameras.data;

    for (size_t i = 0; i < count; i++) {
        if (strcmp(camera[i].tag, tag) == 0)
            return &camera[i];
    }
    if (buffer_append(&motion->cameras, &(struct camera){0}, sizeof *camera) < 0)
        return NULL;
    camera = (struct camera *)(void *)motion->cameras.data + count;

    struct setting *setting = setting_for(motion, tags);
    if (setting) {
        setting->used = true;
        camera->offset = setting->given.offset;
    }
    camera->counted = !tags_has(tags, "frame");
    camera->tag = duplicate(tag);
    camera->frames =
        motion_camera_new(&motion->work, setting && setting->given.mask ? &setting->mask : NULL);
    return camera->tag && camera->frames ? camera : NULL;
}

/* Records without numbers are counted, in a shard from where its lead-in must have begun. */
static int number_frame(const struct motion *motion, struct camera *camera,
                        const struct record *record)
{
    const struct shard *shard = &motion->shard;
    int64_t number = camera->started
                         ? camera->number + 1
                         : (int64_t)(shard->first - size_min(shard->first, shard->overlap));

    tags_integers(&record->tags, "frame", &number, 1);
    if (number < INT64_MIN / 2 || number > INT64_MAX / 2)
        return fail("found the frame number %" PRId64 ", expected one within 2^62", number);
    if (camera->counted && record->lead_in != (number < (int64_t)shard->first))
        return fail("found a shard of records that have no frame numbers and cannot be counted");
    if (camera->started && number <= camera->number)
        return fail("camera %s: found frame %" PRId64 " after frame %" PRId64 ": name cameras "
                    "apart, or join the files of one, with --camera NAME=PATH",
                    camera->tag, number, camera->number);
    camera->number = number;
    camera->started = true;
    return 0;
}

static int apply_offset(const struct camera *camera, struct tags *tags)
{
    int64_t time;
    int64_t rate[2];

    if (tags_set_integer(tags, "frame", camera->number - camera->offset) < 0)
        return -1;
    if (camera->offset == 0 || !tags_integers(tags, "time", &time, 1))
        return 0;

    double shift = tags_integers(tags, "rate", rate, 2) && rate[0] > 0
                       ? 1e9 * (double)camera->offset * (double)rate[1] / (double)rate[0]
                       : NAN;
    if (fabs(shift) < 0x1p62 && !__builtin_sub_overflow(time, llround(shift), &time))
        return tags_set_integer(tags, "time", time);
    tags_remove(tags, "time");
    return 0;
}

/* Lead-in is counted in frames of the source, so a camera that skips some may get too few. */
static int check_history(const struct motion *motion, const struct camera *camera,
                         const struct record *record)
{
    uint64_t held = motion_camera_frames(camera->frames);
    int64_t before = camera->number - (camera->offset > 0 ? camera->offset : 0);

    if (record->lead_in || motion->shard.first <= motion->shard.overlap ||
        held >= motion_depth(&motion->work.options) || before <= (int64_t)held)
        return 0;
    return fail("camera %s: found %" PRIu64 " of its frames before frame %" PRId64
                " in this shard, expected %" PRIu64 ": give tshard more --overlap",
                camera->tag, held, camera->number, motion_depth(&motion->work.options));
}

static int write_result(struct motion *motion, const struct camera *camera, struct sink *out)
{
    struct record *record = &motion->work.record;
    struct piece payload =
        runs_piece(&motion->work.runs, shape_product(&record->shape, 0), dtype_size(record->dtype));

    record->lead_in = motion->moment_is_lead_in;
    if (motion->latest_offset != motion->earliest_offset)
        return delay_add(&motion->delay, camera->number - camera->offset + motion->latest_offset,
                         camera->rank, record, &payload);
    return sink_begin(out, record) < 0 || sink_put(out, &payload) < 0 ? -1 : sink_end(out);
}

/* Delayed results keep the order of the input, by which vvoxel may pair cameras with its rig. One
 * that starts late takes its place among the others, where a shard would have it from the start. */
static void rank_new_camera(struct motion *motion, struct camera *newcomer)
{
    struct camera *cameras = (void *)motion->cameras.data;
    size_t rank = motion->last_rank + 1;

    for (size_t i = 0; i < motion->cameras.size / sizeof *cameras; i++)
        cameras[i].rank += cameras[i].rank >= rank;
    delay_insert_rank(&motion->delay, rank);
    newcomer->rank = rank;
}

/* Records which camera's frame is being read. A new frame number releases the results due by the
 * last. */
static int begin_frame(struct motion *motion, struct camera *camera, bool lead_in, struct sink *out)
{
    if (camera->number != motion->moment) {
        if (delay_release(&motion->delay, motion->moment, motion->moment_is_lead_in, out) < 0)
            return -1;
        motion->moment = camera->number;
        motion->last_rank = 0;
    }
    if (camera->rank == 0)
        rank_new_camera(motion, camera);
    motion->last_rank = camera->rank;
    motion->moment_is_lead_in = lead_in;
    return 0;
}

int motion_frame(struct motion *motion, struct source *in, struct sink *out)
{
    struct camera *camera = find_camera(motion, &in->record.tags);
    bool ready;

    if (!camera || number_frame(motion, camera, &in->record) < 0 ||
        check_history(motion, camera, &in->record) < 0 ||
        begin_frame(motion, camera, in->record.lead_in, out) < 0)
        return -1;
    if (camera->offset > 0 && camera->number < camera->offset)
        return 0;
    if (apply_offset(camera, &in->record.tags) < 0 ||
        motion_camera_take(camera->frames, in, &ready) < 0)
        return -1;
    camera->gave_result |= ready;
    return ready ? write_result(motion, camera, out) : 0;
}

int motion_flush(struct motion *motion, const struct shard *shard, struct sink *out)
{
    const struct camera *cameras = (const void *)motion->cameras.data;
    size_t count = motion->cameras.size / sizeof *cameras;

    for (size_t i = 0; !shard && i < count; i++) {
        if (!cameras[i].gave_result)
            warning("%s%s has too few frames%s to show motion",
                    *cameras[i].tag ? "camera " : "the input", cameras[i].tag,
                    cameras[i].offset > 0 ? " after its offset" : "");
    }
    /* What is due later belongs to the next shard, which has these frames as its lead-in. */
    if (delay_release(&motion->delay, !shard || shard->last ? INT64_MAX : motion->moment, false,
                      out) < 0)
        return -1;
    forget_cameras(motion);
    for (size_t i = 0; i < motion->work.options.setting_count; i++) {
        if (count > 0 && !motion->settings[i].used && (!shard || shard->index == 0))
            return motion_refuse_setting(&motion->settings[i].given);
    }
    return 0;
}
