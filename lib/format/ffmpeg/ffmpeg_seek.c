#include "format/ffmpeg/ffmpeg_seek.h"

#include <math.h>

#include "format/video/clip.h"

/* A jump in the index lands this far before its target, so that the sound before that is read. */
#define JUMP_MARGIN (NANOSECONDS + SOUND_PREROLL)

/* In frames. Twice this still rounds to the same frame. */
#define REGULAR_TOLERANCE 0.2

/* How a key frame stands to a target. */
enum fit {
    FIT_USELESS,
    FIT_USABLE,
    FIT_TOO_LATE, /* as are all after it; or nothing more can be known for now */
};

static int open_parser(struct seeker *seeker, const AVCodecParameters *codec)
{
    seeker->parser_context = ffmpeg.avcodec_alloc_context3(NULL);
    if (!seeker->parser_context ||
        ffmpeg.avcodec_parameters_to_context(seeker->parser_context, codec) < 0)
        return fail_memory();
    seeker->parser = ffmpeg.av_parser_init((int)codec->codec_id);
    if (seeker->parser)
        seeker->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    return 0;
}

int seeker_is_entry_point(struct seeker *seeker, const AVCodecParameters *codec,
                          const AVPacket *packet)
{
    uint8_t *data;
    int size;

    if (codec->codec_id != AV_CODEC_ID_H264 && codec->codec_id != AV_CODEC_ID_HEVC)
        return 1;
    if (!seeker->parser_context && open_parser(seeker, codec) < 0)
        return -1;

    AVCodecParserContext *parser = seeker->parser;
    if (!parser)
        return 0;
    ffmpeg.av_parser_parse2(parser, seeker->parser_context, &data, &size, packet->data,
                            packet->size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0);
    return parser->key_frame == 1 && parser->pict_type == AV_PICTURE_TYPE_I &&
           parser->picture_structure != AV_PICTURE_STRUCTURE_TOP_FIELD &&
           parser->picture_structure != AV_PICTURE_STRUCTURE_BOTTOM_FIELD;
}

/* Reads until the queue has a packet at `index`. Returns whether it has, or -1. */
static int reach(struct packet_queue *queue, size_t index)
{
    while (queue->length <= index && !packet_queue_is_full(queue)) {
        if (packet_queue_read(queue) < 0)
            return -1;
    }
    return queue->length > index;
}

/* Finds the number of a key frame. In an open GOP, frames that are coded after it are shown before
 * it. Returns whether the number is certain, or -1. */
static int number_key_frame(struct packet_queue *queue, size_t index, struct seek_result *key)
{
    key->number = packet_queue_at(queue, index)->number;
    for (size_t i = index; i < index + MAX_REORDER; i++) {
        int reached = reach(queue, i);

        if (reached <= 0)
            return reached < 0 ? -1 : queue->ended;

        const struct queued_packet *entry = packet_queue_at(queue, i);
        const AVPacket *packet = entry->packet;
        if (!entry->is_exact)
            return 0;
        if (packet->dts != AV_NOPTS_VALUE && packet->dts > key->pts)
            break;
        key->number +=
            !(packet->flags & AV_PKT_FLAG_DISCARD) && packet_queue_pts(queue, packet) < key->pts;
    }
    return 1;
}

/* Returns whether so many frames remain from a frame on, or -1. */
static int has_frames_left(struct packet_queue *queue, int64_t number, int64_t count)
{
    while (queue->number - number < count && !packet_queue_is_full(queue)) {
        if (packet_queue_read(queue) < 0)
            return -1;
    }
    return count == 0 || (queue->is_exact && queue->number - number >= count);
}

/* Returns an enum fit, or -1. */
static int examine(struct seeker *seeker, struct packet_queue *queue, size_t index,
                   struct seek_target target, struct seek_result *key)
{
    const AVCodecParameters *codec = queue->stream->codecpar;
    int status = reach(queue, index);

    if (status <= 0)
        return status < 0 ? -1 : FIT_TOO_LATE;

    struct queued_packet entry = *packet_queue_at(queue, index);
    key->pts = packet_queue_pts(queue, entry.packet);
    if (!entry.is_exact || entry.number > target.number ||
        (entry.is_latest && packet_queue_time(queue, key->pts) > target.time))
        return FIT_TOO_LATE;
    /* If frames are reordered and the packets' times do not show it, those times are wrong. */
    if (!entry.is_latest || !(entry.packet->flags & AV_PKT_FLAG_KEY) ||
        (codec->video_delay > 0 && !queue->has_reordering))
        return FIT_USELESS;
    status = number_key_frame(queue, index, key);
    if (status > 0)
        status = key->number > target.number
                     ? 0
                     : has_frames_left(queue, key->number, target.frames_left);
    if (status <= 0)
        return status < 0 ? -1 : FIT_TOO_LATE;
    status = seeker_is_entry_point(seeker, codec, entry.packet);
    if (status < 0)
        return -1;
    return status ? FIT_USABLE : FIT_USELESS;
}

/* Drops the packets before each usable key frame in turn. Returns whether there was one, or -1. */
static int pass_packets(struct seeker *seeker, struct packet_queue *queue,
                        struct seek_target target, struct seek_result *result)
{
    bool moved = false;

    seeker->examined = size_max(seeker->examined, queue->removed);
    for (struct seek_result key;; seeker->examined++) {
        size_t index = seeker->examined - queue->removed;
        int fit = examine(seeker, queue, index, target, &key);

        if (fit < 0 || fit == FIT_TOO_LATE)
            return fit < 0 ? -1 : moved;
        if (fit == FIT_USELESS)
            continue;
        packet_queue_remove(queue, index);
        if (!target.needs_sound)
            sound_forget(&queue->sound, packet_queue_time(queue, key.pts));
        *result = key;
        moved = true;
    }
}

static const AVIndexEntry *index_entry(const struct packet_queue *queue, int index)
{
    return ffmpeg.avformat_index_get_entry(queue->stream, index);
}

static int64_t count_shown(const struct packet_queue *queue, int end)
{
    int64_t count = 0;

    for (int i = 0; i < end; i++)
        count += !(index_entry(queue, i)->flags & AVINDEX_DISCARD_FRAME);
    return count;
}

static int64_t index_time(const struct packet_queue *queue, int index)
{
    int64_t ticks;

    if (__builtin_sub_overflow(index_entry(queue, index)->timestamp,
                               demuxer_origin(queue->demuxer, queue->stream), &ticks))
        return INT64_MAX;
    return packet_queue_time(queue, ticks);
}

/* Returns the entry of a key frame that is surely before the target, or -1 if reading gets there
 * about as soon. The index has only the times of decoding. */
static int choose_entry(struct seeker *seeker, const struct packet_queue *queue)
{
    struct seek_target target = seeker->target;
    int count = ffmpeg.avformat_index_get_entries_count(queue->stream);

    if (target.frames_left > 0)
        target.number = count_shown(queue, count) - target.frames_left;
    for (; seeker->entry < count && seeker->shown < target.number &&
           index_time(queue, seeker->entry) <= target.time;
         seeker->entry++) {
        const AVIndexEntry *each = index_entry(queue, seeker->entry);

        if (each->size <= 0)
            return -1;
        seeker->shown += !(each->flags & AVINDEX_DISCARD_FRAME);
    }
    if (seeker->shown < queue->number + 2 * (int64_t)MAX_REORDER)
        return -1;

    int64_t time = index_time(queue, seeker->entry - 1);
    int entry = seeker->entry - MAX_REORDER;
    while (entry > 0 && (index_entry(queue, entry)->flags != AVINDEX_KEYFRAME ||
                         (__int128)index_time(queue, entry) + JUMP_MARGIN > time))
        entry--;
    return count_shown(queue, entry) > queue->number ? entry : -1;
}

/* Empties the queue and reads on from an entry of the index, or from an earlier one. */
static int jump(struct packet_queue *queue, int entry)
{
    packet_queue_remove(queue, queue->length);
    for (size_t i = 0; i < queue->sound.count; i++) {
        sound_remove(&queue->sound.tracks[i], queue->sound.tracks[i].count);
        queue->sound.tracks[i].next_pts = SOUND_NO_TIME;
    }
    queue->latest_pts = INT64_MIN;
    queue->ended = false;
    if (demuxer_seek(queue->demuxer, queue->stream, index_entry(queue, entry)->timestamp) < 0)
        return -1;
    while (queue->length == 0 && !queue->ended) {
        if (packet_queue_read(queue) < 0)
            return -1;
    }

    /* An edit list may name a packet twice, but at different times. */
    struct queued_packet *first = queue->length > 0 ? packet_queue_at(queue, 0) : NULL;
    while (first && entry >= 0 && index_entry(queue, entry)->pos != first->packet->pos)
        entry--;
    if (!first || entry < 0)
        return fail("cannot seek: FFmpeg went to another place than its index says");

    int64_t number = count_shown(queue, entry);
    queue->number += number - first->number;
    first->number = number;
    return 0;
}

/* For packets of these, only their content tells whether they give a frame. */
bool seek_can_count_by_index(const struct packet_queue *queue)
{
    enum AVCodecID codec = queue->stream->codecpar->codec_id;

    return queue->demuxer->has_full_index && codec != AV_CODEC_ID_MPEG4 && codec != AV_CODEC_ID_VP8;
}

uint64_t seek_estimate_length(const struct packet_queue *queue, double rate)
{
    AVStream *stream = queue->stream;
    int64_t duration = queue->demuxer->format->duration;
    double seconds = stream->duration > 0 ? (double)stream->duration * av_q2d(stream->time_base)
                                          : (double)FFMAX(duration, 0) / AV_TIME_BASE;

    if (queue->demuxer->has_full_index)
        return (uint64_t)count_shown(queue, ffmpeg.avformat_index_get_entries_count(stream));
    return (uint64_t)fmin(round(seconds * rate), 0x1p52);
}

bool seek_is_regular(const struct packet_queue *queue, double rate)
{
    const AVStream *stream = queue->stream;
    int count = ffmpeg.avformat_index_get_entries_count(queue->stream);
    double period = rate * av_q2d(stream->time_base); /* of a tick, in frames */
    double start = (double)stream->start_time - (double)demuxer_origin(queue->demuxer, stream);

    if (!queue->demuxer->has_full_index || fabs(start * period) > REGULAR_TOLERANCE)
        return false;
    for (int i = 0; i < count; i++) {
        const AVIndexEntry *entry = index_entry(queue, i);
        double ticks = (double)entry->timestamp - (double)index_entry(queue, 0)->timestamp;

        if (entry->flags & AVINDEX_DISCARD_FRAME || fabs(ticks * period - i) > REGULAR_TOLERANCE)
            return false;
    }
    return true;
}

int seek_forward(struct seeker *seeker, struct packet_queue *queue, struct seek_target target,
                 struct seek_result *result)
{
    bool is_new = target.time != seeker->target.time || target.number != seeker->target.number ||
                  target.frames_left != seeker->target.frames_left;

    seeker->target = target;

    bool may_jump =
        is_new && queue->is_exact && !target.needs_sound && seek_can_count_by_index(queue);
    int entry = may_jump ? choose_entry(seeker, queue) : -1;
    if (entry >= 0 && jump(queue, entry) < 0)
        return -1;

    int moved = pass_packets(seeker, queue, target, result);
    if (moved != 0 || entry < 0)
        return moved;

    /* No key frame there is of use, so all must be decoded after all. */
    queue->is_exact = false;
    *result = (struct seek_result){queue->earliest_pts, 0};
    return jump(queue, 0) < 0 ? -1 : 1;
}

void seeker_free(struct seeker *seeker)
{
    if (seeker->parser)
        ffmpeg.av_parser_close(seeker->parser);
    if (seeker->parser_context)
        ffmpeg.avcodec_free_context(&seeker->parser_context);
}
