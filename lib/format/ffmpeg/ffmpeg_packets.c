#include "format/ffmpeg/ffmpeg_packets.h"

#include <stdlib.h>

#include "format/video/clip.h"

/* Holds the packets from one key frame to the next of all but the highest bit rates. */
#define QUEUE_LIMIT (32 * MIB)
#define PACKET_OVERHEAD 512

/* How far the sound of a live input is waited for. FFmpeg's muxers keep within 10 seconds. */
#define LIVE_SOUND_LAG (10 * (int64_t)NANOSECONDS)

enum {
    FIRST_CAPACITY = 16,
    MPEG4_NOT_CODED_SIZE = 19, /* the largest packet that may say "no frame here" */
};

static bool is_video(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}

int packet_queue_open(struct packet_queue *queue, struct input *input, bool with_sound)
{
    queue->demuxer = demuxer_open_video(input);
    if (!queue->demuxer || (with_sound && sound_add_streams(&queue->sound, queue->demuxer) < 0))
        return -1;

    const AVFormatContext *format = queue->demuxer->format;
    for (unsigned i = 0; i < format->nb_streams && !queue->stream; i++)
        queue->stream = is_video(format->streams[i]) ? format->streams[i] : NULL;
    if (!queue->stream)
        return fail("found no video in it");
    queue->stream->discard = AVDISCARD_DEFAULT;
    queue->is_exact = true;
    queue->earliest_pts = INT64_MAX;
    queue->latest_pts = INT64_MIN;
    return 0;
}

int packet_queue_open_empty(struct packet_queue *queue)
{
    queue->demuxer = demuxer_open_empty();
    if (!queue->demuxer)
        return -1;
    queue->ended = true;
    queue->stream = ffmpeg.avformat_new_stream(queue->demuxer->format, NULL);
    return queue->stream ? 0 : fail_memory();
}

void packet_queue_free(struct packet_queue *queue)
{
    packet_queue_remove(queue, queue->length);
    free(queue->ring);
    sound_free(&queue->sound);
    demuxer_close(queue->demuxer);
}

struct queued_packet *packet_queue_at(const struct packet_queue *queue, size_t index)
{
    return &queue->ring[(queue->head + index) % queue->capacity];
}

void packet_queue_remove(struct packet_queue *queue, size_t count)
{
    for (; count > 0; count--) {
        AVPacket **packet = &packet_queue_at(queue, 0)->packet;

        queue->bytes -= (size_t)(*packet)->size + PACKET_OVERHEAD;
        ffmpeg.av_packet_free(packet);
        queue->head++;
        queue->length--;
        queue->removed++;
    }
}

int64_t packet_queue_pts(const struct packet_queue *queue, const AVPacket *packet)
{
    if (packet->pts == AV_NOPTS_VALUE && queue->stream->codecpar->video_delay == 0)
        return packet->dts;
    return packet->pts;
}

int64_t packet_queue_time(const struct packet_queue *queue, int64_t ticks)
{
    return ffmpeg.av_rescale_q(ticks, queue->stream->time_base, (AVRational){1, NANOSECONDS});
}

/* A superframe, which its last byte marks, has one frame that is shown. Any other packet has the
 * flags show_existing_frame and show_frame after the profile, which is longer if it is 3. */
static bool is_shown_vp9(const AVPacket *packet)
{
    unsigned header = packet->data[0];

    if ((header & 0x30) == 0x30)
        header <<= 1;
    return (packet->data[packet->size - 1] & 0xe0) == 0xc0 || (header & 0x0a) != 0;
}

static bool gives_one_frame(const AVCodecParameters *codec, const AVPacket *packet)
{
    const AVCodecDescriptor *descriptor = ffmpeg.avcodec_descriptor_get(codec->codec_id);

    switch (codec->codec_id) {
    case AV_CODEC_ID_H264: /* whose fields may each have a packet */
        return codec->field_order <= AV_FIELD_PROGRESSIVE;
    case AV_CODEC_ID_VP8:
        return packet->data[0] & 0x10;
    case AV_CODEC_ID_VP9:
        return is_shown_vp9(packet);
    case AV_CODEC_ID_MPEG4:
        return packet->size > MPEG4_NOT_CODED_SIZE;
    case AV_CODEC_ID_HEVC:
    case AV_CODEC_ID_AV1:
    case AV_CODEC_ID_MPEG1VIDEO:
    case AV_CODEC_ID_MPEG2VIDEO:
    case AV_CODEC_ID_FFV1:
        return true;
    default:
        return descriptor && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY);
    }
}

static struct queued_packet count_packet(struct packet_queue *queue, AVPacket *packet)
{
    int64_t pts = packet_queue_pts(queue, packet);
    bool is_shown = !(packet->flags & AV_PKT_FLAG_DISCARD);

    /* New parameters must reach the decoder, so their packet cannot be passed over. */
    queue->is_exact &= pts != AV_NOPTS_VALUE && !(packet->flags & AV_PKT_FLAG_CORRUPT) &&
                       gives_one_frame(queue->stream->codecpar, packet) &&
                       !ffmpeg.av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, NULL) &&
                       !ffmpeg.av_packet_get_side_data(packet, AV_PKT_DATA_PALETTE, NULL);
    queue->has_reordering |= pts != packet->dts;

    struct queued_packet entry = {packet, queue->number, queue->is_exact,
                                  is_shown && pts > queue->latest_pts};
    queue->number += is_shown;
    if (entry.is_latest)
        queue->latest_pts = pts;
    if (is_shown && pts < queue->earliest_pts)
        queue->earliest_pts = pts;
    return entry;
}

static int grow(struct packet_queue *queue)
{
    size_t capacity = size_max(FIRST_CAPACITY, 2 * queue->capacity);
    struct queued_packet *ring = allocate(capacity, sizeof *ring);

    if (!ring)
        return -1;
    for (size_t i = 0; i < queue->length; i++)
        ring[i] = *packet_queue_at(queue, i);
    free(queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    queue->head = 0;
    return 0;
}

int packet_queue_append(struct packet_queue *queue, AVPacket *packet)
{
    if (queue->length == queue->capacity && grow(queue) < 0) {
        ffmpeg.av_packet_free(&packet);
        return -1;
    }
    *packet_queue_at(queue, queue->length++) = count_packet(queue, packet);
    queue->bytes += (size_t)packet->size + PACKET_OVERHEAD;
    return 0;
}

int packet_queue_read(struct packet_queue *queue)
{
    AVPacket *packet = ffmpeg.av_packet_alloc();
    int status = packet ? demuxer_read(queue->demuxer, packet) : fail_memory();

    queue->ended = status == 0;
    if (status > 0 && packet->stream_index == queue->stream->index)
        return packet_queue_append(queue, packet);
    if (status > 0)
        status = sound_add_demuxed(&queue->sound, packet);
    ffmpeg.av_packet_free(&packet);
    return status;
}

bool packet_queue_has_much_sound(const struct packet_queue *queue)
{
    return sound_size(&queue->sound) > SOUND_TAG_LIMIT / 3;
}

bool packet_queue_is_full(const struct packet_queue *queue)
{
    return queue->ended || queue->bytes > QUEUE_LIMIT || packet_queue_has_much_sound(queue);
}

/* Whether all of a track has been read, as far as the index of MP4 tells. */
static bool has_ended(const struct packet_queue *queue, const struct sound_track *track)
{
    int64_t number = 0;

    tags_integers(&track->tags, "packet-track", &number, 1);

    AVStream *stream = queue->demuxer->format->streams[number];
    const AVIndexEntry *last = ffmpeg.avformat_index_get_entry(
        stream, ffmpeg.avformat_index_get_entries_count(stream) - 1);
    return queue->demuxer->has_full_index &&
           (!last || (track->next_pts != SOUND_NO_TIME &&
                      track->next_pts + demuxer_origin(queue->demuxer, stream) > last->timestamp));
}

static bool lacks_sound(const struct packet_queue *queue, int64_t time)
{
    for (size_t i = 0; i < queue->sound.count; i++) {
        const struct sound_track *track = &queue->sound.tracks[i];

        /* The next packet may begin a little before this one ends, but not before it begins. */
        if ((track->next_pts == SOUND_NO_TIME ||
             sound_time(track, track->next_pts - track->last_duration) < time) &&
            !has_ended(queue, track))
            return true;
    }
    return false;
}

int packet_queue_read_sound(struct packet_queue *queue, int64_t time, bool needs_video)
{
    while (!packet_queue_is_full(queue) && lacks_sound(queue, time)) {
        if (!queue->demuxer->is_seekable && time < INT64_MAX - LIVE_SOUND_LAG &&
            packet_queue_time(queue, queue->latest_pts) > time + LIVE_SOUND_LAG)
            break;
        if (packet_queue_read(queue) < 0)
            return -1;
        if (!needs_video)
            packet_queue_remove(queue, queue->length);
    }
    return 0;
}
