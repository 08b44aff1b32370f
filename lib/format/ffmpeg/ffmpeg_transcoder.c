#include "format/ffmpeg/ffmpeg_transcoder.h"

#include <math.h>
#include <string.h>

#include "base/size.h"

/* In seconds. Times that are this close to the count of samples are taken to be rounded. */
#define JITTER 0.03

/* In seconds. A longer gap is left to the times of the packets. */
#define LONGEST_SILENCE 600

enum {
    USUAL_RATE = 48000,
    AAC_BITS_PER_CHANNEL = 96000,
    OPUS_BITS_PER_CHANNEL = 64000,
};

static size_t channels_of(const struct transcoder *transcoder)
{
    return (size_t)transcoder->encoder->ch_layout.nb_channels;
}

static int64_t pending_samples(const struct transcoder *transcoder)
{
    return (int64_t)(transcoder->pending.size / sizeof(float) / channels_of(transcoder));
}

static int64_t sample_at(const struct transcoder *transcoder, double time)
{
    return llround(fmax(fmin(time * transcoder->encoder->sample_rate, 0x1p60), -0x1p60));
}

static bool is_rate_of_aac(int rate)
{
    static const int rates[] = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100};

    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        if (rate == rates[i])
            return true;
    }
    return false;
}

int transcoder_open(struct transcoder *transcoder, const struct transcoder_settings *settings)
{
    bool is_aac = settings->codec->id == AV_CODEC_ID_AAC;
    int rate = settings->sample_rate;
    int channels = settings->channels;
    AVCodecContext *encoder =
        ffmpeg_new_encoder(settings->codec, settings->container, &transcoder->log);

    transcoder->settings = *settings;
    transcoder->encoder = encoder;
    transcoder->frame = ffmpeg.av_frame_alloc();
    if (!encoder || !transcoder->frame)
        return fail_memory();
    /* Mono, stereo, 5.1 and 7.1 are the layouts that both codecs and all players have. */
    channels = channels <= 2 ? channels : channels <= 6 ? 6 : 8;
    ffmpeg.av_channel_layout_default(&encoder->ch_layout, channels);
    encoder->sample_rate = is_aac && is_rate_of_aac(rate) ? rate : USUAL_RATE;
    encoder->sample_fmt = is_aac ? AV_SAMPLE_FMT_FLTP : AV_SAMPLE_FMT_FLT;
    encoder->bit_rate = (int64_t)channels * (is_aac ? AAC_BITS_PER_CHANNEL : OPUS_BITS_PER_CHANNEL);
    encoder->time_base = (AVRational){1, encoder->sample_rate};
    transcoder->position = sample_at(transcoder, settings->start);
    return ffmpeg_check_logged(ffmpeg.avcodec_open2(encoder, settings->codec, NULL),
                               &transcoder->log, "cannot encode the sound");
}

static int encode_samples(struct transcoder *transcoder, const float *samples, size_t count)
{
    const AVCodecContext *encoder = transcoder->encoder;
    size_t channels = channels_of(transcoder);
    AVFrame *frame = ffmpeg.av_frame_alloc();

    if (!frame)
        return fail_memory();
    frame->format = encoder->sample_fmt;
    frame->ch_layout = encoder->ch_layout;
    frame->sample_rate = encoder->sample_rate;
    frame->nb_samples = (int)count;
    frame->pts = transcoder->position;
    transcoder->position += (int64_t)count;

    int status = ffmpeg_check(ffmpeg.av_frame_get_buffer(frame, 0), "cannot encode the sound");
    for (size_t i = 0; status == 0 && i < count * channels; i++) {
        bool is_planar = encoder->sample_fmt == AV_SAMPLE_FMT_FLTP;
        float *plane = (void *)frame->data[is_planar ? i % channels : 0];

        /* The encoders refuse what a damaged packet may decode to. */
        plane[is_planar ? i / channels : i] = fabsf(samples[i]) < 16 ? samples[i] : 0;
    }
    if (status == 0)
        status = ffmpeg_encode(transcoder->encoder, frame, transcoder->settings.take,
                               transcoder->settings.context);
    ffmpeg.av_frame_free(&frame);
    return status;
}

static int encode_pending(struct transcoder *transcoder)
{
    size_t count = (size_t)pending_samples(transcoder);

    transcoder->pending.size = 0;
    return count > 0 ? encode_samples(transcoder, (void *)transcoder->pending.data, count) : 0;
}

/* Appends silence if `samples` is NULL. */
static int append(struct transcoder *transcoder, const float *samples, int64_t count)
{
    struct buffer *pending = &transcoder->pending;
    size_t sample_size = channels_of(transcoder) * sizeof *samples;
    size_t full = (size_t)transcoder->encoder->frame_size * sample_size;

    if (buffer_reserve(pending, full) < 0)
        return -1;
    for (size_t done = 0, size; count > 0 && done < (size_t)count * sample_size; done += size) {
        size = size_min((size_t)count * sample_size - done, full - pending->size);
        if (samples)
            memcpy(pending->data + pending->size, samples + done / sizeof *samples, size);
        else
            memset(pending->data + pending->size, 0, size);
        pending->size += size;
        if (pending->size == full && encode_pending(transcoder) < 0)
            return -1;
    }
    return 0;
}

static int64_t end_position(const struct transcoder *transcoder)
{
    return transcoder->position + pending_samples(transcoder);
}

static int fill_gap(struct transcoder *transcoder, int64_t end)
{
    int64_t gap = end - end_position(transcoder);

    if (gap <= sample_at(transcoder, LONGEST_SILENCE))
        return append(transcoder, NULL, gap);
    /* What is pending, and what the encoder holds back, must keep its time. */
    if (append(transcoder, NULL,
               4 * (int64_t)transcoder->encoder->frame_size - pending_samples(transcoder)) < 0)
        return -1;
    transcoder->position = end;
    return 0;
}

int transcoder_fill_until(struct transcoder *transcoder, double time)
{
    int64_t end = sample_at(transcoder, time - 2 * JITTER);

    if (end <= end_position(transcoder))
        return 0;
    transcoder->is_continuing = false;
    return fill_gap(transcoder, end);
}

int transcoder_change_source(struct transcoder *transcoder, const AVCodecParameters *parameters,
                             AVRational time_base, bool *can_decode)
{
    const AVCodec *codec = ffmpeg.avcodec_find_decoder(parameters->codec_id);

    ffmpeg.avcodec_free_context(&transcoder->decoder);
    ffmpeg.swr_free(&transcoder->resampler);
    transcoder->is_continuing = false;
    *can_decode = false;
    if (!codec)
        return 0;
    transcoder->decoder = ffmpeg.avcodec_alloc_context3(codec);
    if (!transcoder->decoder ||
        ffmpeg.avcodec_parameters_to_context(transcoder->decoder, parameters) < 0)
        return fail_memory();
    transcoder->decoder->pkt_timebase = time_base;
    *can_decode = ffmpeg.avcodec_open2(transcoder->decoder, codec, NULL) == 0;
    return 0;
}

/* A broadcast may change its rate or channels at any frame. */
static int prepare_resampler(struct transcoder *transcoder, const AVFrame *frame)
{
    AVCodecContext *encoder = transcoder->encoder;
    AVChannelLayout layout = frame->ch_layout;

    if (transcoder->resampler && frame->format == transcoder->input_format &&
        frame->sample_rate == transcoder->input_rate &&
        layout.nb_channels == transcoder->input_channels)
        return 0;
    transcoder->input_format = frame->format;
    transcoder->input_rate = frame->sample_rate;
    transcoder->input_channels = layout.nb_channels;
    if (layout.order != AV_CHANNEL_ORDER_NATIVE)
        ffmpeg.av_channel_layout_default(&layout, layout.nb_channels);
    ffmpeg.swr_free(&transcoder->resampler);

    int result = ffmpeg.swr_alloc_set_opts2(&transcoder->resampler, &encoder->ch_layout,
                                            AV_SAMPLE_FMT_FLT, encoder->sample_rate, &layout,
                                            frame->format, frame->sample_rate, 0, NULL);
    if (result >= 0)
        result = ffmpeg.swr_init(transcoder->resampler);
    return ffmpeg_check(result, "cannot convert the sound: --audio none leaves it out");
}

/* Appends those of `count` resampled samples, which start at `first`, that lie in the span and
 * after all that has been placed. */
static int place(struct transcoder *transcoder, int64_t first, int64_t count,
                 struct sound_span span)
{
    const float *samples = (void *)transcoder->resampled.data;
    int64_t next = end_position(transcoder);

    if (transcoder->is_continuing && llabs(first - next) < sample_at(transcoder, JITTER))
        first = next;

    int64_t start = FFMAX3(first, next, sample_at(transcoder, span.start));
    int64_t end = FFMIN(first + count, sample_at(transcoder, span.end));
    if (start >= end)
        return 0;
    transcoder->is_continuing = true;
    if (fill_gap(transcoder, start) < 0)
        return -1;
    return append(transcoder, samples + (size_t)(start - first) * channels_of(transcoder),
                  end - start);
}

static int take_frame(struct transcoder *transcoder, const AVFrame *frame, struct sound_span span)
{
    if (prepare_resampler(transcoder, frame) < 0)
        return -1;

    double time = (double)frame->pts * av_q2d(transcoder->decoder->pkt_timebase) + span.offset;
    int64_t delay = ffmpeg.swr_get_delay(transcoder->resampler, transcoder->encoder->sample_rate);
    int64_t first = frame->pts == AV_NOPTS_VALUE ? end_position(transcoder)
                                                 : sample_at(transcoder, time) - delay;
    int count = ffmpeg_check(ffmpeg.swr_get_out_samples(transcoder->resampler, frame->nb_samples),
                             "cannot convert the sound");
    if (count < 0 || buffer_prepare(&transcoder->resampled, (size_t)count,
                                    channels_of(transcoder) * sizeof(float)) < 0)
        return -1;

    uint8_t *planes[AV_NUM_DATA_POINTERS] = {transcoder->resampled.data};
    count = ffmpeg.swr_convert(transcoder->resampler, planes, count, (void *)frame->extended_data,
                               frame->nb_samples);
    if (ffmpeg_check(count, "cannot convert the sound") < 0)
        return -1;
    return place(transcoder, first, count, span);
}

int transcoder_put(struct transcoder *transcoder, const AVPacket *packet, struct sound_span span,
                   bool *is_damaged)
{
    int result = ffmpeg.avcodec_send_packet(transcoder->decoder, packet);

    while (result >= 0) {
        result = ffmpeg.avcodec_receive_frame(transcoder->decoder, transcoder->frame);
        if (result >= 0 && take_frame(transcoder, transcoder->frame, span) < 0)
            return -1;
    }
    *is_damaged = result != AVERROR(EAGAIN);
    transcoder->is_continuing &= !*is_damaged;
    return result == AVERROR(ENOMEM) ? fail_memory() : 0;
}

int transcoder_finish(struct transcoder *transcoder)
{
    if (encode_pending(transcoder) < 0)
        return -1;
    return ffmpeg_encode(transcoder->encoder, NULL, transcoder->settings.take,
                         transcoder->settings.context);
}

void transcoder_free(struct transcoder *transcoder)
{
    ffmpeg.avcodec_free_context(&transcoder->encoder);
    ffmpeg.avcodec_free_context(&transcoder->decoder);
    ffmpeg.av_frame_free(&transcoder->frame);
    ffmpeg.swr_free(&transcoder->resampler);
    buffer_free(&transcoder->resampled);
    buffer_free(&transcoder->pending);
}
