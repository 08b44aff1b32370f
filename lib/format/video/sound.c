#include "format/video/sound.h"

#include <stdlib.h>
#include <string.h>

#include "format/video/clip.h"
#include "stream/tsr.h"

enum {
    MAX_TRACKS = 256,
    FIRST_CAPACITY = 64
};

bool record_is_sound(const struct record *record)
{
    return record->tags.maybe_critical && tags_has(&record->tags, "encoded-as") &&
           tags_has(&record->tags, "packet-list") && tags_has(&record->tags, "packet-sampling");
}

static bool tags_equal(const struct tags *a, const struct tags *b)
{
    return a->stored.size == b->stored.size &&
           memcmp(a->stored.data, b->stored.data, a->stored.size) == 0;
}

int sound_find_track(struct sound *sound, const struct tags *tags)
{
    for (size_t i = 0; i < sound->count; i++) {
        if (tags_equal(&sound->tracks[i].tags, tags))
            return (int)i;
    }
    if (sound->count == MAX_TRACKS)
        return fail("found more than %d sound tracks", MAX_TRACKS);

    struct sound_track *tracks = reallocarray(sound->tracks, sound->count + 1, sizeof *tracks);
    if (!tracks)
        return fail_memory();
    sound->tracks = tracks;

    struct sound_track *track = &tracks[sound->count];
    *track = (struct sound_track){.timebase = {1, 1}, .next_pts = SOUND_NO_TIME};
    tags_integers(tags, "packet-timebase", track->timebase, COUNT_OF(track->timebase));
    return tags_copy(&track->tags, tags) < 0 ? -1 : (int)sound->count++;
}

static int64_t packet_end(const struct sound_packet *packet)
{
    int64_t end;

    return __builtin_add_overflow(packet->pts, packet->duration, &end) ? INT64_MAX : end;
}

int sound_add_packet(struct sound_track *track, struct sound_packet packet, const void *data)
{
    if (track->count == track->capacity) {
        size_t capacity = size_max(FIRST_CAPACITY, 2 * track->capacity);
        struct sound_packet *packets = reallocarray(track->packets, capacity, sizeof packet);

        if (!packets)
            return fail_memory();
        track->packets = packets;
        track->capacity = capacity;
    }
    if (buffer_append(&track->data, data, (size_t)packet.size) < 0)
        return -1;
    if (packet.pts == SOUND_NO_TIME)
        packet.pts = track->next_pts == SOUND_NO_TIME ? 0 : track->next_pts;
    track->packets[track->count++] = packet;
    track->next_pts = packet_end(&packet);
    track->last_duration = packet.duration;
    return 0;
}

/* The tags by which a track is known: a record may also have been given a source or a camera. */
static int copy_track_tags(struct tags *to, const struct tags *from)
{
    if (tags_copy(to, from) < 0)
        return -1;
    tags_drop(to, TAGS_ORIGIN | TAGS_MOMENT | TAGS_CAMERA);
    tags_remove(to, "packet-list");
    return 0;
}

/* record_check has matched the list with the size of the data. */
static int add_packets(struct sound_track *track, const struct tags *tags,
                       const unsigned char *data)
{
    struct sound_packet packet;
    struct tag list = {0};

    tags_find(tags, "packet-list", &list);
    for (size_t at = 0; at < list.size; at += sizeof packet) {
        memcpy(&packet, (const char *)list.value + at, sizeof packet);
        if (packet.size > 0 && sound_add_packet(track, packet, data) < 0)
            return -1;
        data += packet.size;
    }
    return 0;
}

int sound_add_payload(struct sound *sound, const struct record *record, const void *data)
{
    struct tags tags = {0};
    int index = copy_track_tags(&tags, &record->tags) < 0 ? -1 : sound_find_track(sound, &tags);

    tags_free(&tags);
    if (index < 0)
        return -1;
    return record_size(record) > 0 ? add_packets(&sound->tracks[index], &record->tags, data) : 0;
}

int sound_add_record(struct sound *sound, struct source *source)
{
    struct block payload = {0};
    int status = source_load(source, &payload);

    if (status == 0)
        status = sound_add_payload(sound, &source->record, payload.data);
    block_free(&payload);
    return status;
}

static struct input *input_of_bytes(const void *data, size_t size, const char *name)
{
    struct input *input = allocate(1, sizeof *input);

    if (!input)
        return NULL;
    *input = (struct input){.name = name, .fd = -1, .exhausted = true};
    if (buffer_append(&input->buffer, data, size) == 0)
        return input;
    input_close(input);
    return NULL;
}

static int add_stream(struct sound *sound, struct source *stream)
{
    for (enum item item;;) {
        if (source_next(stream, &item) < 0)
            return -1;
        if (item == ITEM_END)
            return 0;
        if (item != ITEM_RECORD || !record_is_sound(&stream->record) || stream->record.sparse)
            return fail("found other things than dense records of sound");
        if (sound_add_record(sound, stream) < 0)
            return -1;
    }
}

int sound_add_tag(struct sound *sound, const struct tags *frame)
{
    struct tag tag;

    if (!tags_find(frame, SOUND_TAG, &tag))
        return 0;

    struct input *input = input_of_bytes(tag.value, tag.size, SOUND_TAG);
    struct source *stream = input ? tsr_reader(input) : NULL;
    int status = stream ? add_stream(sound, stream) : -1;

    source_free(stream);
    return status < 0 ? fail_within("tag \"" SOUND_TAG "\"") : 0;
}

static size_t track_size(const struct sound_track *track)
{
    return track->data.size + track->count * sizeof *track->packets;
}

size_t sound_size(const struct sound *sound)
{
    size_t size = 0;

    for (size_t i = 0; i < sound->count; i++)
        size += track_size(&sound->tracks[i]);
    return size;
}

static int64_t clamp_to_i64(long double value)
{
    if (value >= 0x1p63L)
        return INT64_MAX;
    return value <= -0x1p63L ? INT64_MIN : (int64_t)value;
}

int64_t sound_time(const struct sound_track *track, int64_t ticks)
{
    return clamp_to_i64((long double)ticks * NANOSECONDS * track->timebase[0] / track->timebase[1]);
}

static int64_t ticks_nearest(const struct sound_track *track, int64_t time)
{
    return clamp_to_i64((long double)time * track->timebase[1] / track->timebase[0] / NANOSECONDS +
                        0.5L);
}

static size_t data_size(const struct sound_track *track, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += (size_t)track->packets[i].size;
    return size;
}

void sound_remove(struct sound_track *track, size_t count)
{
    if (count == 0)
        return;

    size_t size = data_size(track, count);
    track->count -= count;
    track->data.size -= size;
    memmove(track->packets, track->packets + count, track->count * sizeof *track->packets);
    memmove(track->data.data, track->data.data + size, track->data.size);
}

/* These count the oldest packets that end by a time, and that begin before it. */
static size_t count_ended(const struct sound_track *track, int64_t time)
{
    size_t count = 0;

    while (count < track->count && sound_time(track, packet_end(&track->packets[count])) <= time)
        count++;
    return count;
}

static size_t count_begun(const struct sound_track *track, int64_t time)
{
    size_t count = 0;

    while (count < track->count &&
           (time == INT64_MAX || sound_time(track, track->packets[count].pts) < time))
        count++;
    return count;
}

void sound_forget(struct sound *sound, int64_t start)
{
    for (size_t i = 0; i < sound->count && start > INT64_MIN + SOUND_PREROLL; i++)
        sound_remove(&sound->tracks[i], count_ended(&sound->tracks[i], start - SOUND_PREROLL));
}

void sound_trim_start(struct sound *sound, int64_t start)
{
    sound_forget(sound, start);
    for (size_t i = 0; i < sound->count; i++) {
        for (size_t left = count_ended(&sound->tracks[i], start); left > 0; left--)
            sound->tracks[i].packets[left - 1].flags |= SOUND_DISCARD;
    }
}

void sound_trim_end(struct sound *sound, int64_t end)
{
    for (size_t i = 0; i < sound->count && end < INT64_MAX; i++) {
        struct sound_track *track = &sound->tracks[i];
        int64_t ticks = ticks_nearest(track, end);

        while (track->count > 0 && track->packets[track->count - 1].pts >= ticks)
            track->data.size -= (size_t)track->packets[--track->count].size;

        struct sound_packet *last = track->count > 0 ? &track->packets[track->count - 1] : NULL;
        if (last && packet_end(last) > ticks)
            last->duration = ticks - last->pts;
    }
}

/* Describes the oldest `count` packets in a record. */
static int describe_packets(const struct sound_track *track, size_t count, struct record *record)
{
    record->dtype = DTYPE_U8;
    record->shape = (struct shape){1, {data_size(track, count)}};
    if (tags_copy(&record->tags, &track->tags) < 0)
        return -1;
    return tags_set(&record->tags, "packet-list", TAG_INTEGERS, track->packets,
                    count * sizeof *track->packets);
}

static int append_header(struct buffer *stream, enum wire_kind kind, struct wire_header header)
{
    wire_sign(&header, kind);
    return buffer_append(stream, &header, sizeof header);
}

/* Appends the last bytes of a block. */
static int append_body(struct buffer *stream, const void *data, size_t size)
{
    static const unsigned char zeros[WIRE_ALIGNMENT];

    if (buffer_append(stream, data, size) < 0)
        return -1;
    return buffer_append(stream, zeros, wire_padding(stream->size));
}

static int append_record(struct buffer *stream, const struct record *record, const void *data)
{
    const struct buffer *tags = &record->tags.stored;
    uint64_t size = record->shape.dims[0];
    struct wire_header header = {
        .body_size = sizeof size + tags->size,
        .fields = {record->dtype, record->shape.rank},
        .body_checksum =
            wire_checksum(wire_checksum(0, &size, sizeof size), tags->data, tags->size),
    };

    if (append_header(stream, WIRE_RECORD, header) < 0 ||
        buffer_append(stream, &size, sizeof size) < 0 ||
        append_body(stream, tags->data, tags->size) < 0)
        return -1;
    if (size > 0 &&
        (append_header(stream, WIRE_DENSE, (struct wire_header){.body_size = size}) < 0 ||
         append_body(stream, data, size) < 0))
        return -1;
    return append_header(stream, WIRE_CLOSE, (struct wire_header){.fields = {size}});
}

static int compose_stream(struct sound *sound, int64_t end, struct record *record,
                          struct buffer *stream)
{
    if (append_header(stream, WIRE_START, (struct wire_header){.fields = {WIRE_PLAIN}}) < 0)
        return -1;
    for (size_t i = 0; i < sound->count; i++) {
        struct sound_track *track = &sound->tracks[i];
        size_t count = count_begun(track, end);

        if (describe_packets(track, count, record) < 0 ||
            append_record(stream, record, track->data.data) < 0)
            return -1;
        sound_remove(track, count);
    }

    struct wire_header last = {.fields = {stream->size + sizeof last}};
    return append_header(stream, WIRE_END, last);
}

int sound_attach(struct sound *sound, int64_t end, struct tags *frame)
{
    struct record record = {0};
    struct buffer stream = {0};
    int status = compose_stream(sound, end, &record, &stream);

    if (status == 0)
        status = tags_set(frame, SOUND_TAG, TAG_BYTES, stream.data, stream.size);
    buffer_free(&stream);
    record_free(&record);
    return status;
}

int sound_take_record(struct sound *sound, struct record *record, struct buffer *payload)
{
    struct sound_track *fullest = sound->tracks;

    for (size_t i = 1; i < sound->count; i++) {
        if (track_size(&sound->tracks[i]) > track_size(fullest))
            fullest = &sound->tracks[i];
    }
    payload->size = 0;
    if (describe_packets(fullest, fullest->count, record) < 0 ||
        buffer_append(payload, fullest->data.data, fullest->data.size) < 0)
        return -1;
    sound_remove(fullest, fullest->count);
    return sound_attach(sound, INT64_MIN, &record->tags);
}

void sound_free(struct sound *sound)
{
    for (size_t i = 0; i < sound->count; i++) {
        tags_free(&sound->tracks[i].tags);
        free(sound->tracks[i].packets);
        buffer_free(&sound->tracks[i].data);
    }
    free(sound->tracks);
    *sound = (struct sound){0};
}
