/* A frame with sound is held until the next one is taken or its range ends, since it must also
 * carry the sound of the frames that are dropped after it. */
#include "op/array/slice_frames.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "format/video/sound.h"

/* A held frame goes out early with this much sound, before that outgrows its tag. */
#define HELD_SOUND_LIMIT (SOUND_TAG_LIMIT * 2 / 3)

/* Which frame of which video a record is. */
struct moment {
    uint64_t video; /* a hash of its camera and source */
    int64_t order;  /* its frame number, or else its time */
    int64_t time;   /* or INT64_MIN */
};

/* How far the period has been followed in one video. */
struct cadence {
    struct moment last;
    int64_t next_time;
    bool took_last;
};

enum place {
    PLACE_OUTSIDE, /* the range */
    PLACE_BETWEEN, /* two records that are taken, or after the last but within the range */
    PLACE_TAKEN,
};

struct frame_slicer {
    struct source source;
    struct frame_slice *slice;
    struct cadence *cadences;
    size_t cadence_count;
    bool ended;

    struct sound sound;
    struct moment last; /* the frame that it came from */
    bool has_last;
    bool has_begun;    /* a frame with this sound has been taken */
    bool is_complete;  /* no more of it is needed */
    int64_t sound_end; /* as far as the frames so far tell */
    bool has_waiting;  /* the input's current record is taken, and is to be held next */

    bool has_held;
    struct record held;
    uint64_t held_records; /* the input's count of them */
    struct block held_payload;
    struct buffer sound_payload;
    bool gives_input;   /* the payload is the input's */
    struct piece piece; /* or else this */
};

static struct moment moment_of(const struct tags *tags)
{
    const char *camera = tags_text(tags, "camera");
    const char *source = tags_text(tags, "source");
    struct moment moment = {hash_text(hash_text(0, camera ? camera : ""), source ? source : ""),
                            .time = INT64_MIN};

    tags_integers(tags, "time", &moment.time, 1);
    moment.order = moment.time;
    tags_integers(tags, "frame", &moment.order, 1);
    return moment;
}

static struct cadence *find_cadence(struct frame_slicer *step, struct moment moment)
{
    size_t index = step->cadence_count;

    while (index > 0 && step->cadences[index - 1].last.video != moment.video)
        index--;
    if (index > 0 && step->cadences[index - 1].last.order <= moment.order)
        return &step->cadences[index - 1];
    if (index == 0) {
        struct cadence *grown =
            reallocarray(step->cadences, step->cadence_count + 1, sizeof *grown);

        if (!grown) {
            error_set_memory();
            return NULL;
        }
        step->cadences = grown;
        index = ++step->cadence_count;
    }
    step->cadences[index - 1] = (struct cadence){{moment.video, INT64_MIN}, INT64_MIN};
    return &step->cadences[index - 1];
}

/* Returns an enum place, or -1. */
static int place_by_time(struct frame_slicer *step, const struct record *record)
{
    struct time_range range = step->slice->times;

    if (time_range_is_all(range))
        return PLACE_TAKEN;
    if (!tags_has(&record->tags, "time"))
        return fail("found %s without a time, expected frames of a video: use --records",
                    record_phrase(record).text);

    struct moment moment = moment_of(&record->tags);
    step->ended |= moment.time >= range.end && step->slice->stops_by_time;
    if (moment.time < range.start || moment.time >= range.end)
        return PLACE_OUTSIDE;
    if (range.period == 0)
        return PLACE_TAKEN;

    struct cadence *cadence = find_cadence(step, moment);
    if (!cadence)
        return -1;
    /* Several records of one frame are taken together. */
    if (moment.order != cadence->last.order)
        cadence->took_last = moment.time >= cadence->next_time;
    if (cadence->took_last)
        cadence->next_time = time_range_next(range, moment.time);
    cadence->last = moment;
    return cadence->took_last ? PLACE_TAKEN : PLACE_BETWEEN;
}

/* Returns an enum place, or -1. */
static int place_record(struct frame_slicer *step, const struct record *record)
{
    struct position_range range = step->slice->positions;
    uint64_t position = step->slice->position;
    int place = place_by_time(step, record);

    step->slice->position += place == PLACE_TAKEN;
    if (place < 0 || place == PLACE_OUTSIDE)
        return place;
    if (position >= range.stop)
        return PLACE_OUTSIDE;
    if (place == PLACE_TAKEN && position_range_next(range, position) == position)
        return PLACE_TAKEN;
    return PLACE_BETWEEN;
}

/* Where the sound ends if this frame is the last of its range. Sound that outlasts the video is
 * within the range, unless that has an end. */
static int64_t find_sound_end(const struct frame_slicer *step, const struct tags *tags)
{
    int64_t end = INT64_MAX;
    int64_t time;
    int64_t duration;

    if (tags_integers(tags, "time", &time, 1) && tags_integers(tags, "duration", &duration, 1) &&
        __builtin_add_overflow(time, duration, &end))
        return INT64_MAX;
    if (step->slice->position >= step->slice->positions.stop || end > step->slice->times.end)
        return end;
    return step->slice->times.end;
}

static void complete_sound(struct frame_slicer *step)
{
    if (step->has_begun)
        sound_trim_end(&step->sound, step->sound_end);
    step->is_complete = true;
}

static int take_sound(struct frame_slicer *step, const struct tags *tags, enum place place)
{
    step->last = moment_of(tags);
    if (sound_add_tag(&step->sound, tags) < 0)
        return -1;
    if (!step->has_begun && place != PLACE_TAKEN) {
        sound_forget(&step->sound, step->last.time);
        return 0;
    }
    /* Sound may also begin before the first frame of its video. */
    if (!step->has_begun)
        sound_trim_start(&step->sound,
                         step->last.order == 0 ? step->slice->times.start : step->last.time);
    step->has_begun = true;
    step->has_waiting = place == PLACE_TAKEN;
    if (place == PLACE_OUTSIDE)
        complete_sound(step);
    else
        step->sound_end = find_sound_end(step, tags);
    return 0;
}

static int take_sound_record(struct frame_slicer *step, struct source *in)
{
    const struct frame_slice *slice = step->slice;
    bool is_past_range = slice->position >= slice->positions.stop ||
                         (step->has_last && step->last.time >= slice->times.end);

    if (is_past_range && !step->has_begun)
        return 0;
    if (sound_add_record(&step->sound, in) < 0)
        return -1;
    sound_trim_end(&step->sound, step->has_begun ? step->sound_end : slice->times.end);
    return 0;
}

static bool is_other_video(const struct frame_slicer *step, const struct tags *tags)
{
    struct moment moment = moment_of(tags);

    return moment.video != step->last.video || moment.order < step->last.order;
}

/* Returns whether the record is to be passed on as it is, or -1. */
static int take_record(struct frame_slicer *step, struct source *in)
{
    const struct tags *tags = &in->record.tags;

    if (record_is_sound(&in->record))
        return take_sound_record(step, in);
    if (step->sound.count > 0 && step->has_last && is_other_video(step, tags)) {
        source_repeat(in, ITEM_RECORD);
        complete_sound(step);
        return 0;
    }

    int place = place_record(step, &in->record);
    if (place < 0 || (step->sound.count == 0 && !tags_has(tags, SOUND_TAG)))
        return place < 0 ? -1 : place == PLACE_TAKEN;
    step->has_last = true;
    return take_sound(step, tags, (enum place)place);
}

/* Reads one item, and returns as take_record does. */
static int read_item(struct frame_slicer *step)
{
    const struct frame_slice *slice = step->slice;
    struct source *in = step->source.inner;
    struct position_range range = slice->positions;
    /* Without sound, the records after the last one that is taken are of no use. */
    uint64_t needed =
        step->has_begun ? slice->position : position_range_next(range, slice->position);
    enum item item = ITEM_END;

    if (!(slice->stops_by_position && needed >= range.stop) && source_next(in, &item) < 0)
        return source_locate(in);
    step->ended = item == ITEM_END;
    if (item == ITEM_SHARD_OPEN)
        error_set(ERROR_DATA,
                  "found shards, which would change what %s gives: use it before tshard or after "
                  "tgather",
                  time_range_is_all(slice->times) ? "--records" : "--time or --every");

    int status = item == ITEM_RECORD ? take_record(step, in) : step->ended - 1;
    if (status < 0)
        return source_locate(in);
    if (step->ended)
        complete_sound(step);
    return status;
}

static int hold_waiting(struct frame_slicer *step)
{
    struct source *in = step->source.inner;

    step->has_waiting = false;
    step->has_held = true;
    step->held_records = in->records;
    if (record_copy(&step->held, &in->record) < 0 || source_load(in, &step->held_payload) < 0)
        return source_locate(in);
    return 0;
}

static int give_held(struct frame_slicer *step, int64_t sound_end)
{
    struct source *source = &step->source;

    step->has_held = false;
    step->piece = piece_of_memory(step->held_payload.data, step->held_payload.size);
    /* The input may have gone on to another file, and freed the name of this one. */
    source->name = tags_text(&step->held.tags, "source");
    source->records = step->held_records;
    if (record_copy(&source->record, &step->held) < 0)
        return -1;
    return sound_attach(&step->sound, sound_end, &source->record.tags) < 0 ? -1 : 1;
}

static int give_sound(struct frame_slicer *step)
{
    step->source.name = NULL;
    if (sound_take_record(&step->sound, &step->source.record, &step->sound_payload) < 0)
        return -1;
    step->piece = piece_of_memory(step->sound_payload.data, step->sound_payload.size);
    return 1;
}

/* Does the next thing that is due. Returns whether that has given a record, or -1. */
static int advance(struct frame_slicer *step)
{
    size_t size = sound_size(&step->sound);

    if (size > SOUND_TAG_LIMIT)
        return give_sound(step);
    if (step->has_held && (step->is_complete || size > HELD_SOUND_LIMIT))
        return give_held(step, INT64_MAX);
    if (step->has_waiting)
        return step->has_held ? give_held(step, step->last.time) : hold_waiting(step);
    if (step->is_complete && step->has_begun && size > 0)
        return give_sound(step);
    if (step->is_complete) {
        sound_free(&step->sound);
        step->is_complete = step->has_begun = false;
        return 0;
    }

    int status = read_item(step);
    step->gives_input = status > 0;
    if (status > 0 && source_mirror(&step->source, step->source.inner, ITEM_RECORD) < 0)
        return -1;
    return status;
}

static int next(struct source *source, enum item *item)
{
    struct frame_slicer *step = (struct frame_slicer *)source;
    const struct frame_slice *slice = step->slice;
    int status = 0;

    step->gives_input = false;
    while (status == 0 && (!step->ended || step->is_complete))
        status = advance(step);
    *item = status > 0 ? ITEM_RECORD : ITEM_END;
    if (status == 0 && source_mirror(source, source->inner, ITEM_END) < 0)
        return -1;
    if (status == 0 && slice->requires_first && slice->position <= slice->positions.first)
        return fail("found %" PRIu64 " records, so no record %" PRIu64, slice->position,
                    slice->positions.first);
    return status < 0 ? -1 : 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct frame_slicer *step = (struct frame_slicer *)source;

    if (step->gives_input)
        return source_pass_piece(source, piece);
    *piece = step->piece;
    step->piece.size = 0;
    return 0;
}

static void release(struct source *source)
{
    struct frame_slicer *step = (struct frame_slicer *)source;

    free(step->cadences);
    sound_free(&step->sound);
    record_free(&step->held);
    block_free(&step->held_payload);
    buffer_free(&step->sound_payload);
}

struct source *slice_frames(struct source *in, struct frame_slice *slice)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct frame_slicer *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->slice = slice;
    return &step->source;
}
