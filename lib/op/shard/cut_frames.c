/* Each shard has a nominal start. It really starts there only if that repeats no compressed video:
 * its lead-in begins once each video has had a key frame since where the lead-in would nominally
 * have begun. That depends on no earlier shard, so a lone shard can seek to its part. */
#include <string.h>

#include "base/heap.h"
#include "base/set.h"
#include "format/video/sound.h"
#include "io/cameras.h"
#include "op/shard/cut.h"
#include "op/shard/video_packer.h"
#include "stream/spool.h"

/* A record that is kept as lead-in for a later shard. */
struct kept {
    uint64_t position; /* of its frame */
    uint64_t serial;   /* in the packer: its own, or else that of the next deferred frame */
    bool is_spilled;
    struct spill_range range;
};

/* Where a shard is to begin, and those before it that have not. */
struct boundary {
    uint64_t position; /* the key of the heap */
    uint64_t index;
};

/* Finds where frames begin. All zero is before the first. */
struct frame_counter {
    uint64_t frames; /* begun so far */
    int64_t number;  /* of the current one */
    struct set cameras;
};

struct cutter {
    const struct cut_plan *plan;
    struct deferral *deferral;
    struct source *in;
    struct sink *out;
    size_t operands;
    uint64_t length; /* in frames, for -n; perhaps estimated */
    bool may_stop_early;
    bool seeks; /* so that the numbers of frames are their positions */
    bool done;
    struct shard shard;
    struct frame_counter counter;

    struct heap boundaries;
    uint64_t last_planned; /* the index in the latest of those */

    struct video_packer packer;
    struct spill spill;
    struct buffer kept; /* oldest first */
};

/* Records share a frame while they have one number and different cameras. Sound between the frames
 * of a video goes with the one before. */
static int begins_frame(struct frame_counter *counter, const struct record *record, bool *begins)
{
    const char *camera = tags_text(&record->tags, "camera");
    int64_t number = 0;
    bool joinable = camera && tags_integers(&record->tags, "frame", &number, 1);
    bool unseen = record_is_sound(record) && tags_has(&record->tags, SOUND_TAG);

    if (joinable && counter->cameras.count > 0 && number == counter->number &&
        set_add(&counter->cameras, camera, &unseen) < 0)
        return -1;
    *begins = !unseen;
    if (!*begins)
        return 0;
    set_free(&counter->cameras);
    counter->number = number;
    return joinable ? set_add(&counter->cameras, camera, &unseen) : 0;
}

/* The shard that nominally holds a position. */
static uint64_t nominal_index(const struct cutter *cutter, uint64_t position)
{
    const struct cut_plan *plan = cutter->plan;

    if (plan->frames > 0)
        return position / plan->frames;
    if (position == 0 || position >= cutter->length)
        return position == 0 ? 0 : plan->shards - 1;
    return (uint64_t)(((unsigned __int128)(position + 1) * plan->shards - 1) / cutter->length);
}

static uint64_t nominal_start(const struct cutter *cutter, uint64_t index)
{
    const struct cut_plan *plan = cutter->plan;
    uint64_t start;

    if (plan->frames > 0)
        return size_mul(index, plan->frames, &start) ? start : SIZE_LIMIT;
    return (uint64_t)((unsigned __int128)index * cutter->length / plan->shards);
}

static int write_kept(struct cutter *cutter, const struct kept *kept, bool lead_in)
{
    if (!kept->is_spilled)
        return video_packer_select(&cutter->packer, kept->serial, lead_in, cutter->out);
    if (video_packer_flush(&cutter->packer, cutter->out) < 0)
        return -1;

    struct source *source =
        spool_open_record(&cutter->spill, kept->range, cutter->spill.output.name);
    if (!source)
        return -1;
    source->record.lead_in = lead_in;

    int status = sink_copy_record(cutter->out, source);
    source_free(source);
    return status;
}

static void forget_stale(struct cutter *cutter)
{
    struct kept *kept = (void *)cutter->kept.data;
    size_t count = cutter->kept.size / sizeof *kept;
    size_t stale = 0;

    for (; stale < count && kept[stale].position + cutter->plan->overlap < cutter->counter.frames;
         stale++) {
        if (kept[stale].is_spilled)
            spill_discard(&cutter->spill, kept[stale].range);
    }
    if (stale > 0)
        memmove(kept, kept + stale, (count - stale) * sizeof *kept);
    cutter->kept.size -= stale * sizeof *kept;
    video_packer_forget(&cutter->packer, stale < count ? kept->serial : cutter->packer.end);
}

static int open_shard(struct cutter *cutter, uint64_t index, bool has_lead_in)
{
    const struct kept *kept = (const void *)cutter->kept.data;

    cutter->shard.index = index;
    cutter->shard.first = cutter->counter.frames;
    if (!cut_wants(cutter->plan, index))
        return 0;
    if (sink_open_shard(cutter->out, &cutter->shard) < 0)
        return -1;
    for (size_t i = 0; has_lead_in && i < cutter->kept.size / sizeof *kept; i++) {
        if (write_kept(cutter, &kept[i], true) < 0)
            return -1;
    }
    return 0;
}

static int close_shard(struct cutter *cutter, bool last)
{
    cutter->shard.length = cutter->counter.frames - cutter->shard.first;
    cutter->shard.last = last;
    cutter->done = last || (cutter->may_stop_early && cutter->shard.index == cutter->plan->only);
    if (!cut_wants(cutter->plan, cutter->shard.index))
        return 0;
    if (video_packer_flush(&cutter->packer, cutter->out) < 0)
        return -1;
    return sink_close_shard(cutter->out, &cutter->shard);
}

/* The shards on the way are empty. */
static int advance_to(struct cutter *cutter, uint64_t index)
{
    while (cutter->shard.index < index) {
        uint64_t next = cutter->shard.index + 1;

        if (close_shard(cutter, false) < 0)
            return -1;
        if (cutter->done)
            return 0;
        if (open_shard(cutter, next, next == index) < 0)
            return -1;
    }
    return 0;
}

/* The latest position from which lead-in could begin, up to that of the next frame. */
static uint64_t key_position(const struct cutter *cutter)
{
    uint64_t position = cutter->counter.frames;

    if (!cutter->deferral->defers_videos)
        return position;
    return size_min(position, video_packer_key_position(&cutter->packer));
}

/* Called before each frame. */
static int follow_boundaries(struct cutter *cutter)
{
    uint64_t overlap = cutter->plan->overlap;
    uint64_t position = cutter->counter.frames;
    struct boundary boundary = {position + overlap,
                                nominal_index(cutter, key_position(cutter) + overlap)};
    uint64_t index = position < overlap ? nominal_index(cutter, position) : 0;

    if (boundary.index > cutter->last_planned) {
        cutter->last_planned = boundary.index;
        if (heap_push(&cutter->boundaries, &boundary) < 0)
            return -1;
    }
    for (const struct boundary *due;
         (due = heap_least(&cutter->boundaries)) && due->position <= position;) {
        heap_pop(&cutter->boundaries, &boundary);
        index = boundary.index;
    }
    forget_stale(cutter);
    return advance_to(cutter, index);
}

/* Whether the current frame may be among the lead-in of a shard that will be written. Where the
 * input may end before the last shard has begun, any frame may. */
static bool may_be_lead_in(const struct cutter *cutter, bool is_deferred)
{
    const struct cut_plan *plan = cutter->plan;
    uint64_t index = plan->only == CUT_EVERY_SHARD ? cutter->shard.index + 1 : plan->only;

    if (plan->overlap == 0 || index <= cutter->shard.index)
        return false;
    return is_deferred || cutter->last_planned >= index ||
           nominal_start(cutter, index) < cutter->counter.frames + plan->overlap ||
           (plan->shards > 0 && cut_wants(plan, plan->shards - 1));
}

static int pass_record(struct cutter *cutter)
{
    const struct record *record = &cutter->in->record;
    bool wanted = cut_wants(cutter->plan, cutter->shard.index);
    bool is_deferred = record_is_deferred_frame(record);
    bool keeps = may_be_lead_in(cutter, is_deferred);
    struct kept kept = {size_max(cutter->counter.frames, 1) - 1, cutter->packer.end, !is_deferred};

    /* Other frames among those of a video would each end its record, and repeat its packets. */
    if (!is_deferred && !record_is_sound(record) &&
        video_packer_key_position(&cutter->packer) != UINT64_MAX)
        cutter->deferral->defers_videos = false;
    if (!is_deferred && !keeps) {
        if (wanted && video_packer_flush(&cutter->packer, cutter->out) < 0)
            return -1;
        return wanted ? sink_copy_record(cutter->out, cutter->in) : 0;
    }
    if ((is_deferred ? video_packer_add(&cutter->packer, cutter->in, kept.position, &kept.serial)
                     : spool_record(&cutter->spill, cutter->in, &kept.range)) < 0 ||
        (keeps && buffer_append(&cutter->kept, &kept, sizeof kept) < 0))
        return -1;
    return wanted ? write_kept(cutter, &kept, false) : 0;
}

/* Videos can be sought in if the position of a frame is known to be its number. Called after the
 * first frame, which had so many cameras. */
static void allow_seeking(struct cutter *cutter, size_t cameras)
{
    const struct cut_plan *plan = cutter->plan;
    struct deferral *deferral = cutter->deferral;

    cutter->seeks = plan->only != CUT_EVERY_SHARD && deferral->videos == cutter->operands &&
                    cameras == cutter->operands && (cameras == 1 || !deferral->is_irregular);
    if (cutter->seeks)
        deferral->first_wanted =
            size_max(nominal_start(cutter, plan->only), plan->overlap) - plan->overlap;
}

static int take_record(struct cutter *cutter)
{
    struct frame_counter *counter = &cutter->counter;
    size_t cameras = counter->cameras.count;
    bool begins;

    if (begins_frame(counter, &cutter->in->record, &begins) < 0)
        return -1;
    if (!begins)
        return pass_record(cutter);
    if (counter->frames == 1)
        allow_seeking(cutter, cameras);
    if (cutter->seeks)
        counter->frames = (uint64_t)counter->number;
    if (follow_boundaries(cutter) < 0)
        return -1;
    counter->frames++;
    return cutter->done ? 0 : pass_record(cutter);
}

static int next_item(struct source *in, enum item *item)
{
    if (source_next(in, item) < 0)
        return -1;
    if (*item == ITEM_SHARD_OPEN)
        return fail("found shards, which cannot be cut again: use tgather first");
    return 0;
}

/* Reads all the input once more, unless it is videos that state their lengths. */
static int find_length(struct cutter *cutter, struct cut_input input)
{
    struct deferral deferral = {.defers_images = true, .defers_videos = true};
    struct read_options options = *input.options;
    struct frame_counter counter = {0};
    enum item item = ITEM_RECORD;
    bool begins = false;

    cutter->length = cutter->deferral->length;
    if (cutter->deferral->videos == input.count && !cutter->deferral->lacks_length)
        return 0;
    options.meter = NULL;
    options.deferral = &deferral;

    struct source *in = cameras_open(NULL, input.operands, input.count, &options);
    int status = in ? 0 : -1;
    for (; status == 0 && item == ITEM_RECORD; counter.frames += begins && item == ITEM_RECORD) {
        if (next_item(in, &item) < 0 ||
            (item == ITEM_RECORD && begins_frame(&counter, &in->record, &begins) < 0))
            status = source_locate(in);
    }
    cutter->length = counter.frames;
    source_free(in);
    set_free(&counter.cameras);
    return status;
}

/* There are as many shards as if no boundary had moved. */
static int finish(struct cutter *cutter)
{
    const struct cut_plan *plan = cutter->plan;
    uint64_t last = plan->shards > 0
                        ? plan->shards - 1
                        : nominal_index(cutter, size_max(cutter->counter.frames, 1) - 1);

    forget_stale(cutter);
    if (advance_to(cutter, last) < 0 || (!cutter->done && close_shard(cutter, true) < 0))
        return -1;
    return cut_check_reached(plan, last);
}

static int write_shards(struct cutter *cutter, struct cut_input input)
{
    const struct cut_plan *plan = cutter->plan;
    enum item item;

    if (next_item(cutter->in, &item) < 0 ||
        cut_identify(plan, input, item == ITEM_RECORD ? cutter->in : NULL, &cutter->shard) < 0 ||
        (plan->shards > 0 && find_length(cutter, input) < 0) || open_shard(cutter, 0, false) < 0)
        return -1;
    while (item == ITEM_RECORD) {
        if (take_record(cutter) < 0)
            return -1;
        if (cutter->done)
            return 0;
        if (next_item(cutter->in, &item) < 0)
            return -1;
    }
    return finish(cutter);
}

int cut_by_frames(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    struct read_options options = *input.options;
    /* A damaged image that is skipped later would shift the frames that are told by counting. */
    struct deferral deferral = {
        .defers_images = !plan->decodes,
        .checks_images = options.skip_bad && (plan->overlap > 0 || input.count > 1 ||
                                              !cut_is_folder(input.operands[0])),
        .defers_videos = !plan->decodes,
    };

    options.deferral = &deferral;

    struct cutter cutter = {
        .plan = plan,
        .deferral = &deferral,
        .in = cut_add_checksum(input, cameras_open(NULL, input.operands, input.count, &options)),
        .out = out,
        .operands = input.count,
        /* Leaving a pipe unread would fail its writer. */
        .may_stop_early = plan->only != CUT_EVERY_SHARD && !input.files.has_pipe,
        .shard = {.cut = CUT_FRAMES, .overlap = plan->overlap},
        .boundaries = {.item_size = sizeof(struct boundary)},
    };
    if (!cutter.in)
        return -1;

    int status = write_shards(&cutter, input) < 0 ? source_locate(cutter.in) : 0;
    source_free(cutter.in);
    set_free(&cutter.counter.cameras);
    heap_free(&cutter.boundaries);
    video_packer_free(&cutter.packer);
    spill_free(&cutter.spill);
    buffer_free(&cutter.kept);
    return status;
}
