/* The steps that split a record into many, or join many into one. */
#include <string.h>

#include "format/color/color_space.h"
#include "op/array/steps.h"
#include "stream/spool.h"

static int refuse_shards(const struct source *source, const char *work)
{
    error_set(ERROR_DATA,
              "found shards cut by %s, which would change what %s gives: use tgather first",
              cut_name(source->inner->shard.cut), work);
    return source_locate(source->inner);
}

struct unstacking {
    struct source source;
    bool in_record; /* of the inner source */
    uint64_t row;   /* the next */
    uint64_t unread;
    int64_t frame; /* the next number */
};

static int has_another_row(struct unstacking *step, bool *more)
{
    struct source *in = step->source.inner;
    bool ended = true;

    if (step->in_record && !in->record.open)
        ended = step->row == in->record.shape.dims[0];
    else if (step->in_record && source_payload_ended(in, &ended) < 0)
        return -1;
    *more = !ended;
    return 0;
}

/* Frame numbers continue from the record before, if that came from the same file. */
static int enter_record(struct unstacking *step)
{
    const struct source *in = step->source.inner;

    if (record_require_array(&in->record) < 0)
        return -1;
    if (in->record.shape.rank == 0)
        return fail("found %s, expected an axis to unstack", record_phrase(&in->record).text);
    if (in->in_shard || in->records == 1)
        step->frame = in->in_shard ? (int64_t)in->shard.first : 0;
    tags_integers(&in->record.tags, "row", &step->frame, 1);
    step->row = 0;
    return 0;
}

static int describe_row(struct unstacking *step)
{
    struct record *record = &step->source.record;

    if (source_mirror(&step->source, step->source.inner, ITEM_RECORD) < 0 ||
        record_remove_axis(record, 0) < 0)
        return -1;
    step->row++;
    step->unread = record_size(record);
    tags_drop(&record->tags, TAGS_MOMENT | TAGS_GRID);
    /* Pixel tags describe each frame of a stack, but not the rows of one image. */
    const char *first_axis = tags_text(&step->source.inner->record.tags, "axes");
    if (!first_axis || strcmp(first_axis, "frame") != 0)
        tags_drop(&record->tags, TAGS_PIXELS);
    if (step->frame == INT64_MAX)
        return fail("found a row numbered 2^63 - 1");
    return tags_set_integer(&record->tags, "frame", step->frame++);
}

static int next_unstacked(struct source *source, enum item *item)
{
    struct unstacking *step = (struct unstacking *)source;

    for (bool more; has_another_row(step, &more) == 0;) {
        *item = ITEM_RECORD;
        if (more)
            return describe_row(step);
        if (source_pass_next(source, item) < 0)
            return -1;
        step->in_record = *item == ITEM_RECORD;
        if (*item == ITEM_SHARD_OPEN && source->shard.cut != CUT_ROWS)
            return refuse_shards(source, "unstacking");
        if (!step->in_record) {
            source->shard.cut = CUT_FRAMES;
            return 0;
        }
        if (enter_record(step) < 0)
            break;
    }
    return source_locate(source->inner);
}

static int piece_unstacked(struct source *source, struct piece *piece)
{
    struct unstacking *step = (struct unstacking *)source;

    if (step->unread > 0 && source_piece(source->inner, step->unread, piece) < 0)
        return -1;
    step->unread -= piece->size;
    return 0;
}

struct source *step_unstack(struct source *in)
{
    static const struct source_ops ops = {next_unstacked, piece_unstacked, NULL};

    return in ? source_new(&ops, sizeof(struct unstacking), NULL, in) : NULL;
}

struct joining {
    struct source source;
    bool stacks;    /* on a new axis; otherwise by rows */
    uint64_t limit; /* of the records in a group */
    uint64_t members;
    struct record first;
    bool input_ended;
    bool group_ended;
};

static bool has_limited_range(const struct record *record)
{
    const char *range = tags_text(&record->tags, "range");

    return range && strcmp(range, "limited") == 0;
}

/* The tags of a group are given before its later records are read. Photos that are joined often
 * differ in their profiles, so those are dropped. Frames of HDR keep their tags, and must agree. */
static bool keeps_colors(const struct record *first)
{
    return tags_has(&first->tags, "time") && color_tags_are_hdr(&first->tags);
}

static int require_fit(const struct joining *step, const struct record *record)
{
    if (record_require_alike(record, &step->first, step->stacks ? 0 : 1) < 0)
        return -1;
    if (has_limited_range(record) != has_limited_range(&step->first))
        return fail("found images of limited and of full range, expected one range: convert "
                    "them with icolor");
    if (keeps_colors(&step->first) && !(tags_agree(&record->tags, &step->first.tags, "transfer") &&
                                        tags_agree(&record->tags, &step->first.tags, "primaries")))
        return fail(
            "found frames of HDR and of other colours, expected one kind: convert them with "
            "icolor --srgb");
    return 0;
}

/* Moves the input to the next record of this group, or ends the group. */
static int next_member(struct joining *step)
{
    struct source *in = step->source.inner;
    enum item item = ITEM_END;

    if (step->members < step->limit && !step->input_ended) {
        if (source_next(in, &item) < 0)
            return source_locate(in);
        step->input_ended = item == ITEM_END;
        step->source.name = in->name;
        step->source.records = in->records;
    }
    step->group_ended = item == ITEM_END;
    if (step->group_ended)
        return 0;
    if (item != ITEM_RECORD)
        return refuse_shards(&step->source, "joining records");
    if (!step->stacks && in->record.shape.rank == 0) {
        error_set(ERROR_DATA, "found a scalar, expected rows to join; --stack joins scalars");
        return source_locate(in);
    }
    if (record_require_array(&in->record) < 0 || (step->stacks && spool_settle(in) < 0) ||
        (step->members++ == 0 ? record_copy(&step->first, &in->record)
                              : require_fit(step, &in->record)) < 0)
        return source_locate(in);
    return 0;
}

/* Empty rows cannot be counted from a payload, so a group of them is counted before it is given. */
static int count_empty_rows(struct joining *step, uint64_t *rows)
{
    for (*rows = 0; !step->group_ended;) {
        if (!size_add(*rows, step->stacks ? 1 : source_rows(step->source.inner), rows))
            return fail("found 2^63 rows or more");
        if (next_member(step) < 0)
            return -1;
    }
    return 0;
}

static int next_joined(struct source *source, enum item *item)
{
    struct joining *step = (struct joining *)source;
    struct record *record = &source->record;

    step->members = 0;
    if (next_member(step) < 0)
        return -1;
    *item = step->group_ended ? ITEM_END : ITEM_RECORD;
    if (step->group_ended)
        return 0;
    if (record_copy(record, &step->first) < 0 ||
        (step->stacks && record_prepend_axis(record, 0, "frame") < 0))
        return -1;
    /* The records that are still to come may be from other files, cameras and crops. */
    tags_drop(&record->tags, TAGS_ORIGIN | TAGS_MOMENT | TAGS_ROWS | TAGS_GRID);
    tags_remove(&record->tags, "camera");
    tags_remove(&record->tags, "noise");
    tags_remove(&record->tags, "view");
    tags_remove(&record->tags, "orientation");
    if (!keeps_colors(&step->first))
        image_drop_colors(&record->tags);
    record->shape.dims[0] = 0;
    record->open = record_row_size(record) > 0;
    return record->open ? 0 : count_empty_rows(step, &record->shape.dims[0]);
}

static int piece_joined(struct source *source, struct piece *piece)
{
    struct joining *step = (struct joining *)source;

    while (!step->group_ended) {
        if (source_pass_piece(source, piece) < 0)
            return source_locate(source->inner);
        if (piece->size > 0)
            break;
        if (next_member(step) < 0)
            return -1;
    }
    return 0;
}

static void release_joining(struct source *source)
{
    record_free(&((struct joining *)source)->first);
}

static struct source *step_join(struct source *in, bool stacks, uint64_t limit)
{
    static const struct source_ops ops = {next_joined, piece_joined, release_joining};
    struct source *ordered = step_same_columns(in, NULL);
    struct joining *step = ordered ? source_new(&ops, sizeof *step, NULL, ordered) : NULL;

    if (!step)
        return NULL;
    step->stacks = stacks;
    step->limit = limit;
    return &step->source;
}

struct source *step_stack(struct source *in, uint64_t count)
{
    return step_join(in, true, count);
}

struct source *step_concat(struct source *in)
{
    return step_join(in, false, UINT64_MAX);
}
