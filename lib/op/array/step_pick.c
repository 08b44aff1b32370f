/* A choice that counts from the end cannot be made at once. Then records wait in a spill, and each
 * is passed on or dropped as soon as that no longer depends on the length of the stream. */
#include "op/array/step_pick.h"

#include <inttypes.h>
#include <string.h>

#include "format/video/sound.h"
#include "stream/spool.h"

struct picking {
    struct source source;
    struct subscript choice; /* as a slice, even if its kind is an index */
    struct subscript slice;  /* of the records that are given */
    struct position_range *rest;
    bool has_dropped_sound;
    uint64_t seen;
    uint64_t given;
    bool ended;

    struct spill spill;
    struct buffer ranges; /* of the records from `oldest` on */
    uint64_t oldest;
    struct source *replayed;
};

static void warn_of_sound(struct picking *step)
{
    if (!step->has_dropped_sound)
        warning("%s: sound is dropped, as the records are %s", step->source.inner->name,
                step->slice.step < 0 ? "reversed" : "counted from the end");
    step->has_dropped_sound = true;
}

static int read_record(struct picking *step)
{
    struct source *in = step->source.inner;
    enum item item;

    for (;; warn_of_sound(step)) {
        if (source_next(in, &item) < 0)
            return source_locate(in);
        if (item != ITEM_RECORD || !record_is_sound(&in->record))
            break;
    }
    if (step->slice.step < 0 && tags_has(&in->record.tags, SOUND_TAG)) {
        tags_remove(&in->record.tags, SOUND_TAG);
        warn_of_sound(step);
    }
    if (item == ITEM_SHARD_OPEN) {
        error_set(ERROR_DATA, "found shards, which would change what --records gives: use it "
                              "before tshard or after tgather");
        return source_locate(in);
    }
    step->ended = item == ITEM_END;
    step->seen += !step->ended;
    return 0;
}

static struct spill_range *range_at(const struct picking *step, uint64_t index)
{
    return (struct spill_range *)(void *)step->ranges.data + (index - step->oldest);
}

/* Forgets the records before `index`, once there are enough of them to justify moving the
 * others. */
static void forget(struct picking *step, uint64_t index)
{
    if (index <= step->oldest || index - step->oldest < step->seen - index)
        return;

    struct spill_range *first = range_at(step, step->oldest);
    struct spill_range *last = range_at(step, index - 1);
    spill_discard(&step->spill,
                  (struct spill_range){first->offset, last->offset + last->size - first->offset});
    step->ranges.size = (step->seen - index) * sizeof *first;
    memmove(first, last + 1, step->ranges.size);
    step->oldest = index;
}

static int keep_record(struct picking *step)
{
    struct source *in = step->source.inner;
    struct spill_range range;

    if (read_record(step) < 0)
        return -1;
    if (step->ended)
        return 0;
    if (spool_record(&step->spill, in, &range) < 0)
        return source_locate(in);
    return buffer_append(&step->ranges, &range, sizeof range);
}

static int next_delayed(struct picking *step, enum item *item)
{
    const struct source *in = step->source.inner;
    const struct subscript *slice = &step->slice;
    struct indices span = subscript_span(slice, step->seen);

    /* Only a start from the front and a forward step keep their meaning as the stream grows. */
    while (!step->ended && !(slice->step > 0 && slice->start >= 0 && step->given < span.count)) {
        if (slice->step > 0)
            forget(step, size_min(span.start + step->given * (uint64_t)slice->step, step->seen));
        if (keep_record(step) < 0)
            return -1;
        span = subscript_span(slice, step->seen);
    }
    *item = step->given < span.count ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END)
        return 0;

    uint64_t index = span.start + step->given * (uint64_t)span.step;
    step->replayed = spool_open_record(&step->spill, *range_at(step, index), in->name);
    if (!step->replayed || source_mirror(&step->source, step->replayed, *item) < 0)
        return -1;
    /* Records are counted over all the files, and the one that is open may be a later one. */
    step->source.name = in->records == step->seen ? in->name : "the input";
    step->source.records = index + 1;
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct picking *step = (struct picking *)source;

    source_free(step->replayed);
    step->replayed = NULL;
    if (next_delayed(step, item) < 0)
        return -1;

    struct indices chosen = subscript_span(&step->choice, step->seen);
    if (step->ended && step->choice.kind == SUBSCRIPT_INDEX && chosen.count == 0)
        return fail("found %" PRIu64 " records, so no record %" PRId64, step->seen,
                    step->choice.start);
    if (step->choice.step > 0 && step->choice.start < 0)
        step->rest->first = chosen.start - subscript_span(&step->slice, step->seen).start;
    step->given++;
    return 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct picking *step = (struct picking *)source;

    return source_piece(step->replayed ? step->replayed : source->inner, UINT64_MAX, piece);
}

static void release(struct source *source)
{
    struct picking *step = (struct picking *)source;

    source_free(step->replayed);
    spill_free(&step->spill);
    buffer_free(&step->ranges);
}

struct source *step_pick(struct source *in, const struct subscript *choice,
                         struct position_range *rest)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct picking *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->choice = *choice;
    if (choice->kind == SUBSCRIPT_INDEX && choice->start != -1) {
        step->choice.has_stop = true;
        step->choice.stop = choice->start + 1;
    }
    step->slice = step->choice;
    step->rest = rest;
    *rest = ALL_POSITIONS;
    if (choice->step > 0) {
        rest->step = (uint64_t)choice->step;
        step->slice.step = 1;
        if (choice->start < 0 && choice->start > INT64_MIN + PICK_LEAD)
            step->slice.start -= PICK_LEAD;
    }
    return &step->source;
}
