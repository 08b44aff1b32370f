#include "format/ffmpeg/ffmpeg_decoder.h"

#include <string.h>

/* FFmpeg advises against more. */
#define MAX_THREADS 16

/* The time of a frame that an edit list hides. */
#define HIDDEN_PTS (INT64_MIN + 1)

#if LIBAVUTIL_VERSION_MAJOR < 58
#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#else
#define FRAME_DURATION(frame) ((frame)->duration)
#endif

bool stream_has_side_alpha(const AVStream *stream)
{
    const AVDictionaryEntry *mode = ffmpeg.av_dict_get(stream->metadata, "alpha_mode", NULL, 0);
    enum AVCodecID codec = stream->codecpar->codec_id;

    return mode && strcmp(mode->value, "1") == 0 &&
           (codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9);
}

static const AVCodec *find_codec(const AVStream *stream)
{
    enum AVCodecID id = stream->codecpar->codec_id;
    const AVCodec *codec =
        stream_has_side_alpha(stream)
            ? ffmpeg.avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9")
            : ffmpeg.avcodec_find_decoder(id);

    if (!codec)
        error_set(ERROR_DATA, "found video coded as %s%s, which this build of FFmpeg cannot decode",
                  ffmpeg.avcodec_get_name(id), stream_has_side_alpha(stream) ? " with alpha" : "");
    return codec;
}

int video_decoder_start(struct video_decoder *decoder, unsigned threads)
{
    const AVStream *stream = decoder->packets.stream;
    const AVCodec *kind = find_codec(stream);

    if (!kind)
        return -1;

    AVCodecContext *codec = decoder->codec = ffmpeg.avcodec_alloc_context3(kind);
    if (!codec || ffmpeg.avcodec_parameters_to_context(codec, stream->codecpar) < 0)
        return fail_memory();
    codec->opaque = &decoder->log;
    codec->pkt_timebase = stream->time_base;
    codec->max_pixels = decoder->packets.demuxer->max_pixels;
    /* Without this, a crop on the left is rounded down to keep rows aligned. */
    codec->flags |= AV_CODEC_FLAG_UNALIGNED;
    /* One more than the cores, as FFmpeg would choose, since each often waits for another. */
    codec->thread_count = threads > 1 ? (int)size_min(threads + 1, MAX_THREADS) : 1;
    return ffmpeg_check(ffmpeg.avcodec_open2(codec, kind, NULL), "cannot start its decoder");
}

int video_decoder_open(struct video_decoder *decoder, struct input *input,
                       const struct read_options *options)
{
    struct packet_queue *packets = &decoder->packets;

    if (packet_queue_open(packets, input, !options->ignores_sound) < 0)
        return -1;
    decoder->rate = ffmpeg.av_guess_frame_rate(packets->demuxer->format, packets->stream, NULL);
    if (decoder->rate.num <= 0 || decoder->rate.den <= 0)
        decoder->rate = (AVRational){0, 0};
    /* The stream of alpha has key frames of its own. */
    decoder->may_seek = !stream_has_side_alpha(packets->stream);
    decoder->resume_pts = AV_NOPTS_VALUE;
    return video_decoder_start(decoder, options->threads);
}

void video_decoder_free(struct video_decoder *decoder)
{
    if (decoder->codec)
        ffmpeg.avcodec_free_context(&decoder->codec);
    seeker_free(&decoder->seeker);
    packet_queue_free(&decoder->packets);
}

static int fail_damaged(const struct video_decoder *decoder, const struct ffmpeg_log *log)
{
    const char *cause = *log->first_error.text ? log->first_error.text : decoder->remark.text;

    return fail("found a damaged frame%s%s", *cause ? ": " : "", cause);
}

/* Turns the outcome of a call to the decoder, with all that it logged, into 0 or an error. */
static int check_call(struct video_decoder *decoder, int result)
{
    struct ffmpeg_log log = ffmpeg_log_take(&decoder->log);

    if (result == AVERROR(ENOMEM) || log.lacked_memory)
        return fail_memory();
    /* After a seek, the frames before the key frame lack what they refer to. */
    if (decoder->resume_pts != AV_NOPTS_VALUE && decoder->has_leading_frames)
        return 0;
    /* A recording of a broadcast begins anywhere, and cannot be decoded until a key frame. */
    bool is_tuning_in = decoder->packets.demuxer->is_transport_stream && !decoder->has_begun;
    if (log.concealed || (result < 0 && !is_tuning_in))
        return fail_damaged(decoder, &log);
    if (!*decoder->remark.text && !decoder->has_moved)
        decoder->remark = log.first_error;
    return 0;
}

static void hide_packet(struct video_decoder *decoder, AVPacket *packet)
{
    decoder->has_moved = true;
    /* libdav1d ignores the flag, but passes on the time. */
    if (decoder->codec->codec_id == AV_CODEC_ID_AV1)
        packet->pts = packet->dts = HIDDEN_PTS;
}

/* Gives the decoder the oldest packet, or tells it that there are no more. */
static int send_packet(struct video_decoder *decoder)
{
    struct packet_queue *packets = &decoder->packets;
    AVPacket *packet = packets->length > 0 ? packet_queue_at(packets, 0)->packet : NULL;

    /* Where transport streams have been joined, good packets are marked too. */
    if (packet && (packet->flags & AV_PKT_FLAG_CORRUPT) && !packets->demuxer->is_transport_stream)
        return fail("found a packet that is cut off or damaged after %" PRId64 " frames",
                    decoder->number);

    if (packet && (packet->flags & AV_PKT_FLAG_DISCARD))
        hide_packet(decoder, packet);

    int result = ffmpeg.avcodec_send_packet(decoder->codec, packet);
    packet_queue_remove(packets, packet ? 1 : 0);
    return check_call(decoder, result == AVERROR_EOF ? 0 : result);
}

/* Returns an enum decoded, or -1. */
static int receive_frame(struct video_decoder *decoder, AVFrame *frame)
{
    struct packet_queue *packets = &decoder->packets;

    for (;;) {
        int result = ffmpeg.avcodec_receive_frame(decoder->codec, frame);
        bool needs_packet = result == AVERROR(EAGAIN);

        if (check_call(decoder, needs_packet || result == AVERROR_EOF ? 0 : result) < 0)
            return -1;
        if (result >= 0 || result == AVERROR_EOF)
            return result >= 0 ? DECODED_FRAME : DECODED_END;
        while (needs_packet && packets->length == 0 && !packets->ended) {
            if (sound_size(&packets->sound) > SOUND_TAG_LIMIT)
                return DECODED_SOUND;
            if (packet_queue_read(packets) < 0)
                return -1;
        }
        if (needs_packet && send_packet(decoder) < 0)
            return -1;
    }
}

/* A frame without a time follows the one before. */
static int stamp_frame(struct video_decoder *decoder, struct timed_frame *next)
{
    const struct packet_queue *packets = &decoder->packets;
    const AVFrame *frame = next->frame;
    int64_t duration = FRAME_DURATION(frame);

    if (duration <= 0 && decoder->rate.num > 0)
        duration = ffmpeg.av_rescale_q(1, av_inv_q(decoder->rate), packets->stream->time_base);
    next->number = decoder->number++;
    next->pts = frame->best_effort_timestamp != AV_NOPTS_VALUE ? frame->best_effort_timestamp
                                                               : decoder->next_pts;
    next->time = packet_queue_time(packets, next->pts);
    next->end = __builtin_add_overflow(next->pts, duration > 0 ? duration : 0, &decoder->next_pts)
                    ? INT64_MIN
                    : packet_queue_time(packets, decoder->next_pts);
    if (next->time < INT64_MIN / 2 || next->end < INT64_MIN / 2 || next->end > INT64_MAX / 2)
        return fail("found a frame at %g s, expected a time within 146 years",
                    (double)next->pts * av_q2d(packets->stream->time_base));
    return 0;
}

/* Seeking counts on one frame for each packet, at the time of that packet. */
static bool matches_packets(const struct video_decoder *decoder, const AVFrame *frame)
{
    if (!decoder->has_begun && frame->best_effort_timestamp != decoder->packets.earliest_pts)
        return false;
    return frame->pts == AV_NOPTS_VALUE || frame->pts == frame->best_effort_timestamp;
}

static bool is_hidden(const struct video_decoder *decoder, const AVFrame *frame)
{
    return frame->pts == HIDDEN_PTS || (decoder->resume_pts != AV_NOPTS_VALUE &&
                                        frame->best_effort_timestamp < decoder->resume_pts);
}

int video_decoder_next(struct video_decoder *decoder, struct timed_frame *next)
{
    const AVFrame *frame = next->frame;
    int decoded;

    do
        decoded = receive_frame(decoder, next->frame);
    while (decoded == DECODED_FRAME && is_hidden(decoder, frame));
    if (decoded < 0 || decoded == DECODED_SOUND)
        return decoded;
    if (decoder->resume_pts != AV_NOPTS_VALUE &&
        (decoded == DECODED_END || frame->best_effort_timestamp != decoder->resume_pts))
        return fail("found a damaged frame: key frame %" PRId64 " cannot be decoded by itself",
                    decoder->number);
    if (decoded == DECODED_END)
        return decoded;
    if (frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT))
        return fail_damaged(decoder, &(struct ffmpeg_log){0});
    decoder->may_seek &= matches_packets(decoder, frame);
    decoder->has_begun = true;
    decoder->resume_pts = AV_NOPTS_VALUE;
    return stamp_frame(decoder, next) < 0 ? -1 : DECODED_FRAME;
}

int video_decoder_seek(struct video_decoder *decoder, struct seek_target target)
{
    struct seek_result key;
    int moved = decoder->may_seek && decoder->has_begun
                    ? seek_forward(&decoder->seeker, &decoder->packets, target, &key)
                    : 0;

    if (moved <= 0)
        return moved;
    ffmpeg.avcodec_flush_buffers(decoder->codec);
    (void)ffmpeg_log_take(&decoder->log);
    decoder->has_moved = true;
    decoder->resume_pts = key.pts;
    decoder->number = key.number;
    decoder->has_leading_frames = key.number != packet_queue_at(&decoder->packets, 0)->number;
    return 1;
}
