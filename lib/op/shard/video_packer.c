#include "op/shard/video_packer.h"

#include <stdlib.h>
#include <string.h>

#include "format/deferral.h"
#include "format/video/packet_list.h"
#include "format/video/packet_tags.h"
#include "format/video/sound.h"

/* A record is held in memory by its writer and its reader, and must fit its lists and its sound in
 * tags. Past one of these sizes it ends at the next key frame, and at three times the last two it
 * ends at once, although the next record then repeats packets. */
#define USUAL_BYTES (32 * MIB)
#define USUAL_FRAMES 20000
#define USUAL_SOUND (2 * MIB)

/* What a frame's record has of its own, besides its place. */
static const char *const frame_keys[] = {"duration", "frame", "packet-list", SOUND_TAG, "time"};

struct packed_video {
    int64_t id;
    struct tags tags;
    int64_t key_pts;
    uint64_t key_carrier; /* the frame that brought the packet of that key frame */
    uint64_t key_position;
};

struct packed_frame {
    size_t video;
    int64_t pts;
    int64_t key_pts;
    uint64_t key_carrier;
    struct tags tags;
    struct buffer packets;
};

bool record_is_deferred_frame(const struct record *record)
{
    return record_is_deferred(record) && tags_has(&record->tags, PLACE_TAG);
}

static struct packed_frame *frame_at(const struct video_packer *packer, uint64_t serial)
{
    return &packer->frames[serial - packer->oldest];
}

static uint64_t size_of(const struct packed_frame *frame)
{
    return frame->packets.size + frame->tags.stored.size + sizeof *frame;
}

static void free_frame(struct packed_frame *frame)
{
    tags_free(&frame->tags);
    buffer_free(&frame->packets);
}

static struct packed_video *find_video(struct video_packer *packer, int64_t id,
                                       const struct tags *tags, uint64_t position)
{
    for (size_t i = 0; i < packer->video_count; i++) {
        if (packer->videos[i].id == id)
            return &packer->videos[i];
    }

    struct packed_video *videos =
        reallocarray(packer->videos, packer->video_count + 1, sizeof *videos);
    if (!videos) {
        error_set_memory();
        return NULL;
    }
    packer->videos = videos;

    struct packed_video *video = &videos[packer->video_count++];
    *video = (struct packed_video){id, {{0}}, INT64_MIN, packer->end, position};
    if (tags_copy(&video->tags, tags) < 0)
        return NULL;
    tags_remove(&video->tags, PLACE_TAG);
    tags_remove(&video->tags, SOUND_TAG);
    return video;
}

static struct packed_frame *append_frame(struct video_packer *packer)
{
    if (packer->end - packer->oldest == packer->capacity) {
        size_t capacity = 2 * packer->capacity + 1;
        struct packed_frame *frames = reallocarray(packer->frames, capacity, sizeof *frames);

        if (!frames) {
            error_set_memory();
            return NULL;
        }
        packer->frames = frames;
        packer->capacity = capacity;
    }
    return memset(frame_at(packer, packer->end++), 0, sizeof *packer->frames);
}

static int read_frame(struct packed_frame *frame, struct source *in)
{
    for (size_t i = 0; i < COUNT_OF(frame_keys); i++) {
        if (tags_adopt(&frame->tags, &in->record.tags, frame_keys[i]) < 0)
            return -1;
    }
    for (struct piece piece; source_piece(in, UINT64_MAX, &piece) == 0;) {
        if (piece.size == 0)
            return 0;
        if (piece_append(&piece, &frame->packets) < 0)
            break;
    }
    return -1;
}

/* The index of the packet of a key frame among those of a frame, or their count. */
static size_t find_key_packet(const struct packed_frame *frame, int64_t key_pts)
{
    struct packet_list list = packet_list_of(&frame->tags);
    size_t i = 0;

    while (key_pts != INT64_MIN && i < list.count &&
           (packet_list_at(list, i).pts != key_pts || packet_list_at(list, i).flags != PACKET_KEY))
        i++;
    return i;
}

/* In an open GOP, the key frame's packet has come with a frame that is shown before it. */
static uint64_t find_carrier(const struct video_packer *packer, const struct packed_frame *latest)
{
    uint64_t serial = packer->end - 1;

    for (; serial > packer->oldest; serial--) {
        const struct packed_frame *frame = frame_at(packer, serial);

        if (frame->video == latest->video &&
            find_key_packet(frame, latest->key_pts) < packet_list_of(&frame->tags).count)
            break;
    }
    return serial;
}

int video_packer_add(struct video_packer *packer, struct source *in, uint64_t position,
                     uint64_t *serial)
{
    int64_t place[PLACE_FIELDS] = {0};

    tags_integers(&in->record.tags, PLACE_TAG, place, PLACE_FIELDS);
    *serial = packer->end;

    struct packed_video *video = find_video(packer, place[PLACE_VIDEO], &in->record.tags, position);
    struct packed_frame *frame = video ? append_frame(packer) : NULL;
    if (!frame || read_frame(frame, in) < 0)
        return -1;
    frame->video = (size_t)(video - packer->videos);
    frame->pts = place[PLACE_PTS];
    frame->key_pts = place[PLACE_KEY_PTS];
    if (frame->key_pts != video->key_pts)
        video->key_carrier = find_carrier(packer, frame);
    frame->key_carrier = video->key_carrier;
    video->key_pts = frame->key_pts;
    if (place[PLACE_BEFORE_KEY] || place[PLACE_IS_LAST])
        video->key_position = place[PLACE_IS_LAST] ? UINT64_MAX : position + 1;
    packer->held_bytes += size_of(frame);
    return 0;
}

uint64_t video_packer_key_position(const struct video_packer *packer)
{
    uint64_t position = UINT64_MAX;

    for (size_t i = 0; i < packer->video_count; i++)
        position = size_min(position, packer->videos[i].key_position);
    return position;
}

/* The selected frames of one video. */
struct span_of_video {
    size_t video;
    uint64_t first;
    uint64_t last;
    int64_t lead_in;
};

/* Calls `take` for the packets that the span needs of each frame, from an index of its list on. */
static int each_carrier(const struct video_packer *packer, const struct span_of_video *span,
                        int (*take)(const struct packed_frame *, size_t, void *), void *context)
{
    const struct packed_frame *first = frame_at(packer, span->first);

    for (uint64_t serial = first->key_carrier; serial <= span->last; serial++) {
        const struct packed_frame *frame = frame_at(packer, serial);
        size_t from = serial == first->key_carrier ? find_key_packet(frame, first->key_pts) : 0;

        if (frame->video == span->video && take(frame, from, context) < 0)
            return -1;
    }
    return 0;
}

struct listing {
    int64_t first_pts;
    int64_t last_pts;
    struct buffer list;
    uint64_t size;
};

static int list_packets(const struct packed_frame *frame, size_t from, void *context)
{
    struct listing *listing = context;
    struct packet_list list = packet_list_of(&frame->tags);

    for (size_t i = from; i < list.count; i++) {
        struct listed_packet packet = packet_list_at(list, i);

        if (packet.pts < listing->first_pts || packet.pts > listing->last_pts)
            packet.flags |= PACKET_DROPPED;
        listing->size += (uint64_t)packet.size;
        if (buffer_append(&listing->list, &packet, sizeof packet) < 0)
            return -1;
    }
    return 0;
}

static int write_packets(const struct packed_frame *frame, size_t from, void *out)
{
    size_t offset = 0;

    for (size_t i = 0; i < from; i++)
        offset += (size_t)packet_list_at(packet_list_of(&frame->tags), i).size;
    if (offset == frame->packets.size)
        return 0;
    return sink_write(out, frame->packets.data + offset, frame->packets.size - offset);
}

static int tag_packets(const struct video_packer *packer, const struct span_of_video *span,
                       struct record *record)
{
    struct listing listing = {frame_at(packer, span->first)->pts,
                              frame_at(packer, span->last)->pts};
    int status = each_carrier(packer, span, list_packets, &listing);

    if (status == 0)
        status = tags_set(&record->tags, "packet-list", TAG_INTEGERS, listing.list.data,
                          listing.list.size);
    record->dtype = DTYPE_U8;
    record->shape = (struct shape){1, {listing.size}};
    buffer_free(&listing.list);
    return status;
}

static int tag_sound(const struct video_packer *packer, const struct span_of_video *span,
                     struct tags *tags)
{
    struct sound sound = {0};
    int status = 0;

    for (uint64_t serial = span->first; status == 0 && serial <= span->last; serial++) {
        if (frame_at(packer, serial)->video == span->video)
            status = sound_add_tag(&sound, &frame_at(packer, serial)->tags);
    }
    if (status == 0 && sound.count > 0)
        status = sound_attach(&sound, INT64_MAX, tags);
    sound_free(&sound);
    return status;
}

static int64_t integer_of(const struct packed_frame *frame, const char *key)
{
    int64_t value = 0;

    tags_integers(&frame->tags, key, &value, 1);
    return value;
}

static int describe_span(const struct video_packer *packer, const struct span_of_video *span,
                         struct record *record)
{
    const struct packed_frame *first = frame_at(packer, span->first);
    const struct packed_frame *last = frame_at(packer, span->last);
    int64_t end = integer_of(last, "time") + integer_of(last, "duration");
    struct tags *tags = &record->tags;

    if (tags_copy(tags, &packer->videos[span->video].tags) < 0 ||
        tags_adopt(tags, &first->tags, "frame") < 0 || tags_adopt(tags, &first->tags, "time") < 0 ||
        tags_set_integer(tags, "duration", end - integer_of(first, "time")) < 0 ||
        (span->lead_in > 0 && tags_set_integer(tags, "packet-lead-in", span->lead_in) < 0))
        return -1;
    return tag_packets(packer, span, record) < 0 ? -1 : tag_sound(packer, span, tags);
}

/* Sets a span for each video that is selected, and for each frame the index of its span. Returns
 * the number of spans. */
static size_t find_spans(const struct video_packer *packer, struct span_of_video *spans,
                         int64_t *order)
{
    const struct selection *selected = &packer->selected;
    size_t count = 0;

    for (uint64_t i = 0; i < selected->count; i++) {
        uint64_t serial = selected->first + i;
        size_t video = frame_at(packer, serial)->video;
        size_t index = 0;

        while (index < count && spans[index].video != video)
            index++;
        if (index == count)
            spans[count++] = (struct span_of_video){video, serial};
        spans[index].last = serial;
        spans[index].lead_in += i < selected->lead_in;
        order[i] = (int64_t)index;
    }
    return count;
}

static int write_spans(const struct video_packer *packer, struct span_of_video *spans,
                       int64_t *order, struct record *record, struct sink *out)
{
    size_t count = find_spans(packer, spans, order);

    for (size_t i = 0; i < count; i++) {
        if (describe_span(packer, &spans[i], record) < 0 ||
            (i == 0 && count > 1 &&
             tags_set(&record->tags, "packet-order", TAG_INTEGERS, order,
                      packer->selected.count * sizeof *order) < 0) ||
            packet_tags_deflate(record) < 0 || sink_begin(out, record) < 0 ||
            each_carrier(packer, &spans[i], write_packets, out) < 0 || sink_end(out) < 0)
            return -1;
    }
    return 0;
}

int video_packer_flush(struct video_packer *packer, struct sink *out)
{
    if (packer->selected.count == 0)
        return 0;

    struct span_of_video *spans = allocate(packer->video_count, sizeof *spans);
    int64_t *order = allocate(packer->selected.count, sizeof *order);
    struct record record = {0};
    int status = spans && order ? write_spans(packer, spans, order, &record, out) : -1;

    record_free(&record);
    free(order);
    free(spans);
    packer->selected = (struct selection){0};
    return status;
}

int video_packer_select(struct video_packer *packer, uint64_t serial, bool lead_in,
                        struct sink *out)
{
    const struct packed_frame *frame = frame_at(packer, serial);
    struct selection *selected = &packer->selected;
    uint64_t sound = tags_count(&frame->tags, SOUND_TAG);
    bool is_key = frame->pts == frame->key_pts;
    uint64_t factor = is_key ? 1 : 3;

    if (((is_key && selected->bytes > USUAL_BYTES) || selected->count > factor * USUAL_FRAMES ||
         selected->sound_bytes + sound > factor * USUAL_SOUND) &&
        video_packer_flush(packer, out) < 0)
        return -1;
    if (selected->count++ == 0)
        selected->first = serial;
    selected->lead_in += lead_in;
    selected->bytes += frame->packets.size;
    selected->sound_bytes += sound;
    return 0;
}

void video_packer_forget(struct video_packer *packer, uint64_t serial)
{
    /* Waiting until the memory has doubled keeps the search below linear overall. */
    if (packer->held_bytes <= 2 * packer->kept_bytes)
        return;
    if (packer->selected.count > 0)
        serial = size_min(serial, packer->selected.first);

    uint64_t needed = serial;
    for (; serial < packer->end; serial++)
        needed = size_min(needed, frame_at(packer, serial)->key_carrier);
    for (size_t i = 0; i < packer->video_count; i++) {
        if (packer->videos[i].key_position != UINT64_MAX)
            needed = size_min(needed, packer->videos[i].key_carrier);
    }
    for (serial = packer->oldest; serial < needed; serial++) {
        packer->held_bytes -= size_of(frame_at(packer, serial));
        free_frame(frame_at(packer, serial));
    }
    memmove(packer->frames, frame_at(packer, needed),
            (packer->end - needed) * sizeof *packer->frames);
    packer->oldest = needed;
    packer->kept_bytes = packer->held_bytes;
}

void video_packer_free(struct video_packer *packer)
{
    for (uint64_t serial = packer->oldest; serial < packer->end; serial++)
        free_frame(frame_at(packer, serial));
    for (size_t i = 0; i < packer->video_count; i++)
        tags_free(&packer->videos[i].tags);
    free(packer->frames);
    free(packer->videos);
    *packer = (struct video_packer){0};
}
