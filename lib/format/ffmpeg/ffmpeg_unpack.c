/* The decoder is not given the packets' times, but the ranks of their frames from 1, and
 * DROPPED_RANK for the others. So a frame that is missing, extra or out of order is an error, and
 * an edit list may give two packets one time. */
#include "format/ffmpeg/ffmpeg_unpack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/ffmpeg/ffmpeg_track_tags.h"
#include "format/video/packet_list.h"

enum {
    DROPPED_RANK = 0
};

struct unpacker {
    struct source source;
    struct video_decoder decoder;
    struct frame_converter converter;
    struct timed_frame current;
    struct sound sound;

    int64_t *pts; /* of the frames, ascending */
    size_t count;
    size_t given;
    int64_t first_number;
    int64_t lead_in; /* frames */
    int64_t end;     /* of the last frame, in nanoseconds */
};

static int64_t time_of(const struct unpacker *unpacker, size_t index)
{
    if (index == unpacker->count)
        return unpacker->end;
    return packet_queue_time(&unpacker->decoder.packets, unpacker->pts[index]);
}

static int decode_next(struct unpacker *unpacker)
{
    struct timed_frame *current = &unpacker->current;
    int64_t number = unpacker->first_number + (int64_t)unpacker->given;
    int decoded;

    do {
        unpacker->decoder.number = number;
        decoded = video_decoder_next(&unpacker->decoder, current);
    } while (decoded == DECODED_FRAME && current->pts == DROPPED_RANK);
    if (decoded < 0)
        return fail_within("frame %" PRId64, number);
    if (decoded != DECODED_FRAME || current->pts != (int64_t)unpacker->given + 1)
        return fail("found that frame %" PRId64 " does not come from its packet: the video is "
                    "damaged, or must be cut with tshard --decode",
                    number);
    current->time = time_of(unpacker, unpacker->given);
    return frame_converter_accept(&unpacker->converter, current->frame);
}

static int next(struct source *source, enum item *item)
{
    struct unpacker *unpacker = (struct unpacker *)source;
    const char *remark = unpacker->decoder.remark.text;

    *item = unpacker->given < unpacker->count ? ITEM_RECORD : ITEM_END;
    if (*item == ITEM_END)
        return 0;
    if (decode_next(unpacker) < 0)
        return -1;
    source->record.lead_in = (int64_t)unpacker->given++ < unpacker->lead_in;

    int64_t end = time_of(unpacker, unpacker->given);
    bool is_last = unpacker->given == unpacker->count;
    if (is_last && *remark)
        warning("%s: ffmpeg read it, but said: %s", source->name, remark);
    if (frame_converter_begin(&unpacker->converter, &unpacker->current, end, &source->record) < 0)
        return -1;
    if (unpacker->sound.count == 0)
        return 0;
    return sound_attach(&unpacker->sound, is_last ? INT64_MAX : end, &source->record.tags);
}

static int next_piece(struct source *source, struct piece *piece)
{
    return pixel_reader_piece(&((struct unpacker *)source)->converter.pixels, piece);
}

static void release(struct source *source)
{
    struct unpacker *unpacker = (struct unpacker *)source;

    if (unpacker->current.frame)
        ffmpeg.av_frame_free(&unpacker->current.frame);
    frame_converter_free(&unpacker->converter);
    video_decoder_free(&unpacker->decoder);
    sound_free(&unpacker->sound);
    free(unpacker->pts);
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

static int list_frames(struct unpacker *unpacker, const struct tags *tags, struct packet_list list)
{
    int64_t duration = -1;

    unpacker->pts = allocate(list.count, sizeof *unpacker->pts);
    if (!unpacker->pts)
        return -1;
    for (size_t i = 0; i < list.count; i++) {
        struct listed_packet packet = packet_list_at(list, i);

        if (!(packet.flags & PACKET_DROPPED))
            unpacker->pts[unpacker->count++] = packet.pts;
    }
    qsort(unpacker->pts, unpacker->count, sizeof *unpacker->pts, compare_times);
    tags_integers(tags, "frame", &unpacker->first_number, 1);
    tags_integers(tags, "duration", &duration, 1);
    tags_integers(tags, "packet-lead-in", &unpacker->lead_in, 1);

    int64_t first = time_of(unpacker, 0);
    if (unpacker->count == 0 || unpacker->first_number < 0 ||
        unpacker->first_number > INT64_MAX / 2 || duration < 0 || first < INT64_MIN / 2 ||
        __builtin_add_overflow(first, duration, &unpacker->end) || unpacker->end > INT64_MAX / 2 ||
        time_of(unpacker, unpacker->count - 1) < first ||
        time_of(unpacker, unpacker->count - 1) > unpacker->end)
        return fail("found a record of video without frames, or with impossible numbers or times");
    return 0;
}

static int64_t rank_of(const struct unpacker *unpacker, struct listed_packet packet)
{
    if (packet.flags & PACKET_DROPPED)
        return DROPPED_RANK;

    const int64_t *found =
        bsearch(&packet.pts, unpacker->pts, unpacker->count, sizeof packet.pts, compare_times);
    return found - unpacker->pts + 1;
}

static int queue_packet(struct unpacker *unpacker, struct listed_packet listed, const void *data)
{
    AVPacket *packet = ffmpeg.av_packet_alloc();

    if (!packet || ffmpeg.av_new_packet(packet, (int)listed.size) < 0) {
        ffmpeg.av_packet_free(&packet);
        return fail_memory();
    }
    memcpy(packet->data, data, (size_t)listed.size);
    packet->pts = rank_of(unpacker, listed);
    packet->flags = listed.flags & PACKET_KEY ? AV_PKT_FLAG_KEY : 0;
    return packet_queue_append(&unpacker->decoder.packets, packet);
}

static int read_packets(struct unpacker *unpacker, struct source *in, struct packet_list list)
{
    struct block block = {0};
    int status = 0;

    for (size_t i = 0; status == 0 && i < list.count; i++) {
        struct listed_packet listed = packet_list_at(list, i);

        if (listed.size == 0 || listed.size > INT_MAX / 2)
            status = fail("found a packet of %" PRId64 " bytes, expected 1 to 2^30", listed.size);
        else if (source_fill(in, (size_t)listed.size, &block) < 0 ||
                 queue_packet(unpacker, listed, block.data) < 0)
            status = -1;
        unpacker->decoder.has_leading_frames |= listed.pts < packet_list_at(list, 0).pts;
    }
    block_free(&block);
    return status;
}

static int start(struct unpacker *unpacker, struct source *in, const struct read_options *options)
{
    const struct tags *tags = &in->record.tags;
    struct video_decoder *decoder = &unpacker->decoder;
    struct packet_queue *packets = &decoder->packets;
    struct packet_list list = packet_list_of(tags);
    int64_t rate[2] = {0};

    unpacker->converter = (struct frame_converter){decoder, unpacker->source.name};
    unpacker->converter.pixels.ignores_chroma = options->ignores_chroma;
    if (in->record.sparse)
        return fail("found sparse packets of video, expected dense ones");
    if (packet_queue_open_empty(packets) < 0 ||
        track_tags_restore(tags, packets->demuxer->max_pixels, packets->stream,
                           &unpacker->converter) < 0 ||
        list_frames(unpacker, tags, list) < 0 || read_packets(unpacker, in, list) < 0 ||
        (!options->ignores_sound && sound_add_tag(&unpacker->sound, tags) < 0))
        return -1;
    if (sound_size(&unpacker->sound) > SOUND_TAG_LIMIT)
        return fail("found more than %zu MiB of sound in one record", SOUND_TAG_LIMIT / MIB);
    tags_integers(tags, "rate", rate, COUNT_OF(rate));
    if (rate[0] > 0 && rate[0] <= INT_MAX && rate[1] > 0 && rate[1] <= INT_MAX)
        decoder->rate = (AVRational){(int)rate[0], (int)rate[1]};
    decoder->resume_pts = DROPPED_RANK + 1;
    decoder->has_moved = unpacker->first_number > 0 || unpacker->count < list.count;
    unpacker->current.frame = ffmpeg.av_frame_alloc();
    return unpacker->current.frame ? video_decoder_start(decoder, options->threads) : fail_memory();
}

struct source *ffmpeg_unpacker(struct source *in, const char *name,
                               const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct unpacker *unpacker = source_new(&ops, sizeof *unpacker, NULL, NULL);

    if (!unpacker)
        return NULL;
    unpacker->source.name = name;
    if (start(unpacker, in, options) == 0)
        return &unpacker->source;
    source_free(&unpacker->source);
    return NULL;
}

int ffmpeg_require_decoder(const char *codec)
{
    if (ffmpeg_load() < 0)
        return -1;
    if (!ffmpeg.avcodec_find_decoder(video_codec_named(codec)))
        return fail("found video coded as %s, which this build of FFmpeg cannot decode", codec);
    return 0;
}
