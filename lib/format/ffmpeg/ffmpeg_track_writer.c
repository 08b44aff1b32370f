#include "format/ffmpeg/ffmpeg_track_writer.h"

#include <math.h>
#include <stdlib.h>

#include "format/ffmpeg/ffmpeg_track_queue.h"

/* In seconds: how far Matroska's milliseconds may be from the true times. */
#define ROUNDING 0.0015

/* In seconds. AVI has no times for sound, so copied sound must start this close to 0. */
#define AVI_TOLERANCE 0.02

/* Where the header of Opus says how many samples to skip at the start, as 16 bits. */
enum {
    OPUS_PRE_SKIP = 10
};

struct track_writer {
    struct sequence *sequence;
    struct ffmpeg_output *file;
    struct track_queue queue;

    AVStream *stream;
    bool copies; /* the first part */
    struct transcoder transcoder;
    int decoded_part; /* the one that the transcoder has been prepared for, or -1 */
    bool can_decode;

    int64_t end;   /* of the last packet that was written, in samples */
    int64_t shift; /* is added to the packets' samples */
    int64_t next_dts;
};

struct track_writer *track_writer_new(struct sequence *sequence, struct ffmpeg_output *file)
{
    struct track_writer *writer = allocate(1, sizeof *writer);

    if (!writer)
        return NULL;
    *writer = (struct track_writer){
        .sequence = sequence,
        .file = file,
        .queue.spool.beside = file->output,
        .queue.next = ffmpeg.av_packet_alloc(),
        .decoded_part = -1,
        .next_dts = INT64_MIN,
    };
    if (writer->queue.next)
        return writer;
    error_set_memory();
    free(writer);
    return NULL;
}

void track_writer_free(struct track_writer *writer)
{
    track_queue_free(&writer->queue);
    transcoder_free(&writer->transcoder);
    free(writer);
}

int track_writer_add_part(struct track_writer *writer, const struct sound_track *track,
                          struct sound_span span)
{
    return track_queue_add_part(&writer->queue, track, span);
}

void track_writer_move_part(struct track_writer *writer, struct sound_span span)
{
    writer->queue.parts[writer->queue.part_count - 1].span = span;
}

int track_writer_take_packets(struct track_writer *writer, struct sound_track *track)
{
    bool is_wanted = writer->stream || !writer->file->has_header;

    if (!is_wanted && track->count > 0)
        sequence_drop_sound(writer->sequence, "it starts after the header has gone out, which "
                                              "-o FILE avoids");
    if (is_wanted && track_queue_push(&writer->queue, track) < 0)
        return -1;
    sound_remove(track, track->count);
    return 0;
}

/* How long before its span a packet may end. A decoder needs those packets, but a container can
 * hide them only with an edit list. Elsewhere, one packet of priming is usual. */
static double allowed_lead(const struct track_writer *writer)
{
    const struct muxer *muxer = writer->file->muxer;
    bool has_edit_list = muxer->is_quicktime && ffmpeg_output_can_seek(writer->file);

    if (!writer->copies || writer->queue.next->stream_index > 0 || has_edit_list)
        return (double)SOUND_PREROLL / NANOSECONDS;
    return muxer->has_constant_rate ? -track_queue_duration(&writer->queue) / 2 : ROUNDING;
}

/* Makes `next` the oldest packet that is needed, or leaves it blank if there is none. */
static int find_next(struct track_writer *writer)
{
    while (writer->queue.next->data || writer->queue.spool.count > 0) {
        if (!writer->queue.next->data &&
            packet_spool_pop(&writer->queue.spool, writer->queue.next) < 0)
            return -1;

        struct sound_span span = track_queue_part(&writer->queue)->span;
        double start = track_queue_start(&writer->queue);
        if (span.start < span.end && start < span.end &&
            start + track_queue_duration(&writer->queue) >= span.start - allowed_lead(writer))
            break;
        ffmpeg.av_packet_unref(writer->queue.next);
    }
    return 0;
}

static int64_t to_samples(const struct track_writer *writer, double seconds)
{
    return llround(fmax(fmin(seconds * writer->stream->codecpar->sample_rate, 0x1p53), -0x1p53));
}

/* Takes a packet whose times count samples. */
static int write_packet(void *context, AVPacket *packet)
{
    struct track_writer *writer = context;
    AVRational sample = {1, writer->stream->codecpar->sample_rate};
    int64_t middle = packet->pts + packet->duration / 2;
    bool is_encoded = writer->transcoder.encoder != NULL;

    /* The encoder's priming is left out where it cannot be hidden, and after copied packets. */
    if (is_encoded && middle < writer->end &&
        (writer->copies || writer->file->muxer->has_constant_rate))
        return 0;
    writer->end = packet->pts + packet->duration;
    packet->pts += writer->shift;
    packet->dts = packet->pts;
    ffmpeg.av_packet_rescale_ts(packet, sample, writer->stream->time_base);
    packet->pts = packet->dts = FFMAX(packet->dts, writer->next_dts);
    writer->next_dts = packet->dts + 1;
    return ffmpeg_output_write(writer->file, writer->stream, packet);
}

/* Returns `exact` if `rounded` may be that number of samples in the time base of the next packet.
 */
static int64_t unround(const struct track_writer *writer, int64_t rounded, int64_t exact)
{
    int64_t tick = to_samples(writer, av_q2d(track_queue_part(&writer->queue)->time_base));

    return tick > 1 && llabs(rounded - exact) <= tick ? exact : rounded;
}

static int copy_next(struct track_writer *writer)
{
    const struct track_part *part = track_queue_part(&writer->queue);
    AVPacket *packet = writer->queue.next;
    int samples = ffmpeg.av_get_audio_frame_duration2(part->parameters, packet->size);
    int64_t start =
        unround(writer, to_samples(writer, track_queue_start(&writer->queue)), writer->end);
    int64_t duration = to_samples(writer, track_queue_duration(&writer->queue));
    int64_t room = to_samples(writer, part->span.end) - start;

    duration = duration > 0 ? unround(writer, duration, samples > 0 ? samples : duration) : samples;
    packet->pts = start;
    packet->duration = FFMAX(FFMIN(duration, room), 0);
    return write_packet(writer, packet);
}

static int open_transcoder(struct track_writer *writer, const AVCodec *codec, int sample_rate,
                           int channels, double start)
{
    const struct transcoder_settings settings = {
        codec, writer->file->context, sample_rate, channels, start, write_packet, writer,
    };

    return transcoder_open(&writer->transcoder, &settings);
}

static const AVCodec *find_encoder(const struct track_writer *writer)
{
    return ffmpeg.avcodec_find_encoder_by_name(writer->file->muxer->sound_encoder);
}

/* Whether the decoder that was set up for the copied packets can go on with the encoder's. */
static bool continues_copy(const AVCodecContext *encoder, const AVCodecParameters *copied)
{
    enum {
        AAC_LOW_COMPLEXITY = 2
    };

    if (encoder->codec_id != copied->codec_id || encoder->sample_rate != copied->sample_rate ||
        encoder->ch_layout.nb_channels != copied->ch_layout.nb_channels)
        return false;
    if (copied->codec_id != AV_CODEC_ID_AAC)
        return copied->ch_layout.nb_channels <= 2;
    return copied->extradata_size > 0 && copied->extradata[0] >> 3 == AAC_LOW_COMPLEXITY &&
           copied->frame_size <= encoder->frame_size;
}

/* A further part has come, after the header was written for copies of the first. */
static int continue_by_encoding(struct track_writer *writer)
{
    const AVCodecParameters *copied = writer->stream->codecpar;
    const AVCodec *codec = find_encoder(writer);

    if (!codec)
        return 0;
    if (open_transcoder(writer, codec, copied->sample_rate, copied->ch_layout.nb_channels,
                        (double)writer->end / copied->sample_rate) < 0)
        return -1;
    if (!continues_copy(writer->transcoder.encoder, copied))
        transcoder_free(&writer->transcoder);
    return 0;
}

static int prepare_for_part(struct track_writer *writer)
{
    const struct track_part *part = track_queue_part(&writer->queue);

    writer->decoded_part = writer->queue.next->stream_index;
    writer->can_decode = false;
    if (!writer->transcoder.encoder && continue_by_encoding(writer) < 0)
        return -1;
    if (!writer->transcoder.encoder) {
        sequence_drop_sound(writer->sequence, "that of a later source cannot be joined to what "
                                              "has gone out, which -o FILE avoids");
        return 0;
    }
    if (transcoder_change_source(&writer->transcoder, part->parameters, part->time_base,
                                 &writer->can_decode) < 0)
        return -1;
    if (!writer->can_decode)
        sequence_drop_sound(writer->sequence, "this FFmpeg cannot decode it");
    return 0;
}

static int transcode_next(struct track_writer *writer)
{
    struct sound_span span = track_queue_part(&writer->queue)->span;
    bool is_damaged = false;

    if (writer->decoded_part != writer->queue.next->stream_index && prepare_for_part(writer) < 0)
        return -1;
    if (writer->can_decode &&
        transcoder_put(&writer->transcoder, writer->queue.next, span, &is_damaged) < 0)
        return -1;
    /* Before the span, a packet may lack others that it depends on. */
    if (is_damaged && track_queue_start(&writer->queue) >= span.start)
        sequence_drop_sound(writer->sequence, "it is damaged at %.3f s",
                            track_queue_start(&writer->queue));
    return 0;
}

int track_writer_write_until(struct track_writer *writer, double time)
{
    while (writer->stream) {
        if (find_next(writer) < 0)
            return -1;
        if (!writer->queue.next->data)
            break;
        /* Silence too is written in step with the frames, so that a player need not seek for it. */
        if (track_queue_start(&writer->queue) > time)
            return writer->transcoder.encoder ? transcoder_fill_until(&writer->transcoder, time)
                                              : 0;

        bool copies = writer->copies && writer->queue.next->stream_index == 0;
        if ((copies ? copy_next(writer) : transcode_next(writer)) < 0)
            return -1;
        ffmpeg.av_packet_unref(writer->queue.next);
    }
    return 0;
}

int track_writer_finish(struct track_writer *writer)
{
    if (track_writer_write_until(writer, INFINITY) < 0)
        return -1;
    return writer->transcoder.encoder ? transcoder_finish(&writer->transcoder) : 0;
}

static bool can_copy(const struct track_writer *writer)
{
    const struct muxer *muxer = writer->file->muxer;
    const struct track_part *part = writer->queue.parts;
    const AVCodecParameters *parameters = part->parameters;

    if (writer->queue.part_count > 1 || part->span.start > 0 ||
        !word_is_listed(ffmpeg.avcodec_get_name(parameters->codec_id), muxer->sound_codecs))
        return false;
    /* AAC from a transport stream has its setup in the packets, too late for a header. */
    if (parameters->codec_id == AV_CODEC_ID_AAC && parameters->extradata_size == 0 &&
        !ffmpeg_output_can_seek(writer->file))
        return false;
    return !muxer->has_constant_rate ||
           (writer->queue.next->data && track_queue_start(&writer->queue) < AVI_TOLERANCE &&
            track_queue_duration(&writer->queue) < 4 * AVI_TOLERANCE);
}

/* Declares the samples before time 0 as priming, which a player skips. */
static void set_priming(struct track_writer *writer)
{
    AVCodecParameters *parameters = writer->stream->codecpar;
    int64_t first = unround(writer, to_samples(writer, track_queue_start(&writer->queue)),
                            -(int64_t)parameters->initial_padding);
    int priming = (int)FFMIN(FFMAX(-first, 0), UINT16_MAX);

    writer->end = first;
    writer->shift = writer->file->muxer->has_constant_rate ? -first : 0;
    parameters->initial_padding = priming;
    if (parameters->codec_id == AV_CODEC_ID_OPUS &&
        parameters->extradata_size > OPUS_PRE_SKIP + 1) {
        parameters->extradata[OPUS_PRE_SKIP] = (uint8_t)priming;
        parameters->extradata[OPUS_PRE_SKIP + 1] = (uint8_t)(priming >> 8);
    }
}

static int describe_copy(struct track_writer *writer)
{
    AVCodecParameters *parameters = writer->stream->codecpar;

    if (ffmpeg.avcodec_parameters_copy(parameters, writer->queue.parts->parameters) < 0)
        return fail_memory();
    /* FFmpeg 5.1 calls FLAC in MP4 experimental. */
    if (parameters->codec_id == AV_CODEC_ID_FLAC)
        writer->file->context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
    /* Only PCM has blocks of one size in every container. */
    if (ffmpeg.av_get_exact_bits_per_sample(parameters->codec_id) == 0)
        parameters->block_align = 0;
    if (writer->queue.next->data)
        set_priming(writer);
    return 0;
}

static int describe_encoding(struct track_writer *writer, const AVCodec *codec)
{
    int sample_rate = 0;
    int channels = 0;

    for (size_t i = 0; i < writer->queue.part_count; i++) {
        sample_rate = FFMAX(sample_rate, writer->queue.parts[i].parameters->sample_rate);
        channels = FFMAX(channels, writer->queue.parts[i].parameters->ch_layout.nb_channels);
    }
    if (open_transcoder(writer, codec, sample_rate, channels, 0) < 0)
        return -1;
    if (ffmpeg.avcodec_parameters_from_context(writer->stream->codecpar,
                                               writer->transcoder.encoder) < 0)
        return fail_memory();
    return 0;
}

static bool can_decode_any(const struct track_writer *writer)
{
    for (size_t i = 0; i < writer->queue.part_count; i++) {
        if (ffmpeg.avcodec_find_decoder(writer->queue.parts[i].parameters->codec_id))
            return true;
    }
    return false;
}

int track_writer_add_stream(struct track_writer *writer, bool is_complete)
{
    const AVCodec *encoder = find_encoder(writer);

    if (find_next(writer) < 0)
        return -1;
    if (is_complete && !writer->queue.next->data)
        return 0;
    writer->copies = can_copy(writer);
    if (!writer->copies && (!encoder || !can_decode_any(writer))) {
        sequence_drop_sound(writer->sequence, "this FFmpeg cannot convert it to %s",
                            writer->file->muxer->sound_encoder);
        return 0;
    }
    writer->stream = ffmpeg_output_add_stream(writer->file);
    if (!writer->stream || find_next(writer) < 0 ||
        (writer->copies ? describe_copy(writer) : describe_encoding(writer, encoder)) < 0)
        return -1;

    const AVCodecParameters *parameters = writer->stream->codecpar;
    writer->stream->time_base = (AVRational){1, parameters->sample_rate};
    /* Matroska's times of Opus include the priming, which FFmpeg 5.1 does not add. */
    if (LIBAVFORMAT_VERSION_MAJOR < 60 && parameters->codec_id == AV_CODEC_ID_OPUS &&
        !writer->file->muxer->is_quicktime)
        writer->shift = parameters->initial_padding;
    if (*writer->queue.language.text && ffmpeg.av_dict_set(&writer->stream->metadata, "language",
                                                           writer->queue.language.text, 0) < 0)
        return fail_memory();
    return 0;
}
