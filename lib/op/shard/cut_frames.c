#include <string.h>

#include "base/set.h"
#include "io/cameras.h"
#include "op/shard/cut.h"
#include "stream/spool.h"

/* A record that is kept as lead-in for a later shard. */
struct kept {
    struct spill_range range;
    uint64_t position; /* of its frame */
};

struct cutter {
    const struct cut_plan *plan;
    struct source *in;
    struct sink *out;
    bool may_stop_early;
    bool done;
    struct shard shard;

    uint64_t frames; /* begun so far */
    int64_t number;  /* of the current one */
    struct set cameras;

    struct spill spill;
    struct buffer kept; /* oldest first */
};

/* Records share a frame while they have one number and different cameras. */
static int begins_frame(struct cutter *cutter, bool *begins)
{
    const struct tags *tags = &cutter->in->record.tags;
    const char *camera = tags_text(tags, "camera");
    int64_t number = 0;
    bool joinable = camera && tags_integers(tags, "frame", &number, 1);
    bool unseen = false;

    if (joinable && cutter->cameras.count > 0 && number == cutter->number &&
        set_add(&cutter->cameras, camera, &unseen) < 0)
        return -1;
    *begins = !unseen;
    if (!*begins)
        return 0;
    set_free(&cutter->cameras);
    cutter->number = number;
    return joinable ? set_add(&cutter->cameras, camera, &unseen) : 0;
}

static int replay(struct cutter *cutter, const struct kept *kept, bool lead_in)
{
    struct source *source = spool_open_record(&cutter->spill, kept->range, cutter->in->name);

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

    while (stale < count && kept[stale].position + cutter->plan->overlap < cutter->shard.first)
        spill_discard(&cutter->spill, kept[stale++].range);
    if (stale > 0)
        memmove(kept, kept + stale, (count - stale) * sizeof *kept);
    cutter->kept.size -= stale * sizeof *kept;
}

static int open_shard(struct cutter *cutter)
{
    cutter->shard.index = cutter->frames / cutter->plan->frames;
    cutter->shard.first = cutter->frames;
    forget_stale(cutter);
    if (!cut_wants(cutter->plan, cutter->shard.index))
        return 0;
    if (sink_open_shard(cutter->out, &cutter->shard) < 0)
        return -1;

    const struct kept *kept = (const void *)cutter->kept.data;
    for (size_t i = 0; i < cutter->kept.size / sizeof *kept; i++) {
        if (replay(cutter, &kept[i], true) < 0)
            return -1;
    }
    return 0;
}

static int close_shard(struct cutter *cutter, bool last)
{
    cutter->shard.length = cutter->frames - cutter->shard.first;
    cutter->shard.last = last;
    cutter->done = last || (cutter->may_stop_early && cutter->shard.index == cutter->plan->only);
    if (!cut_wants(cutter->plan, cutter->shard.index))
        return 0;
    return sink_close_shard(cutter->out, &cutter->shard);
}

/* Whether the current frame is among the lead-in of a shard that will be written. */
static bool is_lead_in(const struct cutter *cutter)
{
    const struct cut_plan *plan = cutter->plan;
    uint64_t index = plan->only == CUT_EVERY_SHARD ? cutter->shard.index + 1 : plan->only;
    uint64_t first;

    return index > cutter->shard.index && size_mul(index, plan->frames, &first) &&
           first - (cutter->frames - 1) <= plan->overlap;
}

static int pass_record(struct cutter *cutter)
{
    bool wanted = cut_wants(cutter->plan, cutter->shard.index);
    struct kept kept = {.position = cutter->frames - 1};

    if (!is_lead_in(cutter))
        return wanted ? sink_copy_record(cutter->out, cutter->in) : 0;
    if (spool_record(&cutter->spill, cutter->in, &kept.range) < 0 ||
        buffer_append(&cutter->kept, &kept, sizeof kept) < 0)
        return -1;
    return wanted ? replay(cutter, &kept, false) : 0;
}

static int take_record(struct cutter *cutter)
{
    bool begins;

    if (begins_frame(cutter, &begins) < 0)
        return -1;
    if (begins && cutter->frames - cutter->shard.first == cutter->plan->frames) {
        if (close_shard(cutter, false) < 0)
            return -1;
        if (cutter->done)
            return 0;
        if (open_shard(cutter) < 0)
            return -1;
    }
    cutter->frames += begins;
    return pass_record(cutter);
}

static int next_item(struct cutter *cutter, enum item *item)
{
    if (source_next(cutter->in, item) < 0)
        return -1;
    if (*item == ITEM_SHARD_OPEN)
        return fail("found shards, which cannot be cut again: use tgather first");
    return 0;
}

static int write_shards(struct cutter *cutter, struct cut_input input)
{
    enum item item;

    if (next_item(cutter, &item) < 0 ||
        cut_identify(cutter->plan, input, item == ITEM_RECORD ? cutter->in : NULL, &cutter->shard) <
            0 ||
        open_shard(cutter) < 0)
        return -1;
    while (item == ITEM_RECORD) {
        if (take_record(cutter) < 0)
            return -1;
        if (cutter->done)
            return 0;
        if (next_item(cutter, &item) < 0)
            return -1;
    }
    return close_shard(cutter, true) < 0 ? -1
                                         : cut_check_reached(cutter->plan, cutter->shard.index);
}

int cut_by_frames(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    struct cutter cutter = {
        .plan = plan,
        .in =
            cut_add_checksum(input, cameras_open(NULL, input.operands, input.count, input.options)),
        .out = out,
        /* Leaving a pipe unread would fail its writer. */
        .may_stop_early = plan->only != CUT_EVERY_SHARD && cut_input_is_files(input),
        .shard = {.cut = CUT_FRAMES, .overlap = plan->overlap},
    };

    if (!cutter.in)
        return -1;

    int status = write_shards(&cutter, input) < 0 ? source_locate(cutter.in) : 0;
    source_free(cutter.in);
    set_free(&cutter.cameras);
    spill_free(&cutter.spill);
    buffer_free(&cutter.kept);
    return status;
}
