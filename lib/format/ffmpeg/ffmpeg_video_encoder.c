#include "format/ffmpeg/ffmpeg_video_encoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpu.h"
#include "format/ffmpeg/ffmpeg_gif.h"
#include "format/ffmpeg/ffmpeg_hdr.h"

/* The quantizer for encoders whose default is 200 kbit/s at any size. */
#define MPEG_QUALITY (3 * FF_QP2LAMBDA)

/* MP4 counts in ticks. Its usual 90,000 a second become more where a period needs that. */
enum {
    LEAST_TIME_SCALE = 90000,
    MOST_TIME_SCALE = 2000000
};

static int set_option(AVDictionary **options, const char *key, const char *value)
{
    return ffmpeg.av_dict_set(options, key, value, 0) < 0 ? fail_memory() : 0;
}

/* `key` is that of the encoder's own list of parameters, and `first` begins it. */
static int set_parameters(const struct video_encoder *encoder, AVDictionary **options,
                          const char *key, const char *first, const char *display_key,
                          const char *light_key)
{
    struct buffer text = {0};
    int status = buffer_print(&text, "%s", first);

    if (status == 0)
        status = hdr_print_parameters(&encoder->tags, display_key, light_key, &text);
    if (status == 0 && text.size > 0)
        status = set_option(options, key, (char *)text.data + (*first ? 0 : strlen(":")));
    buffer_free(&text);
    return status;
}

static int choose_options(const struct video_encoder *encoder, AVDictionary **options)
{
    const struct write_options *given = encoder->sequence->options;
    const char *name = encoder->traits->codec->name;
    struct phrase crf;

    snprintf(crf.text, sizeof crf.text, "%g", given->crf);
    if (given->has_crf && set_option(options, "crf", crf.text) < 0)
        return -1;
    if (strcmp(name, "libx264") == 0)
        return set_parameters(encoder, options, "x264-params", "", "mastering-display", "cll");
    if (strcmp(name, "libx265") == 0)
        return set_parameters(encoder, options, "x265-params", "log-level=none", "master-display",
                              "max-cll");
    if (word_is_listed(name, " libvpx-vp9 libaom-av1 "))
        return set_option(options, "row-mt", "1");
    if (strcmp(name, "libvpx") == 0 && encoder->context->pix_fmt == AV_PIX_FMT_YUVA420P)
        return set_option(options, "auto-alt-ref", "0");
    /* It would compare indices with those of the frame before, which had another palette. */
    if (encoder->traits->has_palette)
        return set_option(options, "gifflags", "0");
    /* Nothing else keeps SVT-AV1 from printing. */
    if (strcmp(name, "libsvtav1") == 0 && setenv("SVT_LOG", "0", 0) < 0)
        return fail_memory();
    return 0;
}

static void set_field_order(const struct video_encoder *encoder)
{
    const struct sequence *sequence = encoder->sequence;
    const char *order = tags_text(&sequence->tags, "field-order");
    AVCodecContext *context = encoder->context;

    if (!order) {
        context->field_order = AV_FIELD_PROGRESSIVE;
        return;
    }
    context->field_order = strcmp(order, "bottom") == 0 ? AV_FIELD_BB : AV_FIELD_TT;
    if (encoder->traits->codes_fields)
        context->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    if (!encoder->traits->holds_field_order)
        warning("%s: %s in %s cannot state that the frames are interlaced, so players will show "
                "both fields at once",
                sequence->output_name, context->codec->name, sequence->format_name);
}

static void configure(const struct video_encoder *encoder, const AVFrame *frame)
{
    AVCodecContext *context = encoder->context;
    struct ratio rate = encoder->sequence->clip.rate;
    unsigned threads = encoder->sequence->options->threads;

    context->width = frame->width;
    context->height = frame->height;
    context->pix_fmt = frame->format;
    context->sample_aspect_ratio = frame->sample_aspect_ratio;
    context->colorspace = frame->colorspace;
    context->color_range = frame->color_range;
    context->color_primaries = frame->color_primaries;
    context->color_trc = frame->color_trc;
    context->chroma_sample_location = frame->chroma_location;
    set_field_order(encoder);
    ffmpeg.av_reduce(&context->framerate.num, &context->framerate.den, rate.numerator,
                     rate.denominator,
                     context->codec_id == AV_CODEC_ID_MPEG4 ? UINT16_MAX : INT32_MAX);
    context->time_base = av_inv_q(context->framerate);
    /* With 0, an encoder chooses how many suit the whole machine. */
    context->thread_count = threads > 1 && threads == cpu_count() ? 0 : (int)threads;
    /* AVI cannot say that frames are reordered. */
    if (encoder->file->muxer->has_constant_rate)
        context->max_b_frames = 0;
    if (word_is_listed(context->codec->name, " mjpeg mpeg1video mpeg2video mpeg4 ")) {
        context->flags |= AV_CODEC_FLAG_QSCALE;
        context->global_quality = MPEG_QUALITY;
    }
}

int video_encoder_open(struct video_encoder *encoder, const AVFrame *frame, const struct tags *tags)
{
    const AVCodec *codec = encoder->traits->codec;
    AVDictionary *options = NULL;
    struct phrase action;

    encoder->spool.beside = encoder->file->output;
    encoder->context = ffmpeg_new_encoder(codec, encoder->file->context, &encoder->log);
    if (!encoder->context || tags_copy(&encoder->tags, tags) < 0)
        return -1;
    configure(encoder, frame);
    snprintf(action.text, sizeof action.text, "%s cannot encode %dx%d %s", codec->name,
             frame->width, frame->height, ffmpeg.av_get_pix_fmt_name(frame->format));

    int status = choose_options(encoder, &options);
    if (status == 0)
        status = ffmpeg_check_logged(ffmpeg.avcodec_open2(encoder->context, codec, &options),
                                     &encoder->log, action.text);
    ffmpeg.av_dict_free(&options);
    return status;
}

/* An encoder that reorders frames gives its first packets decoding times before frame 0. */
static struct frame_interval interval_of(const struct video_encoder *encoder, int64_t number)
{
    int64_t last = encoder->frames - 1 - encoder->first_interval;
    int64_t index = number - encoder->first_interval;
    struct frame_interval interval = encoder->intervals[index < 0      ? 0
                                                        : index > last ? last
                                                                       : index];

    if (number < 0)
        interval.start +=
            ffmpeg.av_rescale_q(number, encoder->context->time_base, (AVRational){1, NANOSECONDS});
    return interval;
}

/* No later packet is shown before this one is decoded. */
static void forget_intervals(struct video_encoder *encoder, int64_t before)
{
    if (before <= encoder->first_interval || before >= encoder->frames)
        return;
    memmove(encoder->intervals, encoder->intervals + (before - encoder->first_interval),
            (size_t)(encoder->frames - before) * sizeof *encoder->intervals);
    encoder->first_interval = before;
}

/* MP4 lasts from its first decoding time to the end of its last packet. Where frames of a variable
 * rate are reordered, that is the length of the video only if the last packet is fitted to it. */
static void fit_last_packet(const struct video_encoder *encoder, AVPacket *packet)
{
    struct frame_interval last = interval_of(encoder, encoder->frames - 1);
    int64_t end = encoder->first_dts + last.start + last.duration;
    int64_t dts = FFMIN(end - last.duration, packet->pts);

    if (dts > encoder->last_dts) {
        packet->dts = dts;
        packet->duration = end - dts;
    }
}

static int take_packet(void *context, AVPacket *packet)
{
    struct video_encoder *encoder = context;
    int64_t decoded = packet->dts == AV_NOPTS_VALUE ? packet->pts : packet->dts;
    struct frame_interval shown = interval_of(encoder, packet->pts);

    if (encoder->traits->has_palette && encoder->sequence->clip.image.pixfmt->has_alpha &&
        gif_mark_transparency(encoder->frame, packet) < 0)
        return -1;
    packet->pts = shown.start;
    packet->duration = shown.duration;
    packet->dts = interval_of(encoder, decoded).start;
    if (encoder->packets++ == 0)
        encoder->first_dts = packet->dts - interval_of(encoder, 0).start;
    else if (encoder->is_last_frame && encoder->packets == encoder->frames)
        fit_last_packet(encoder, packet);
    encoder->last_dts = packet->dts;
    forget_intervals(encoder, decoded);
    return packet_spool_push(&encoder->spool, packet);
}

int video_encoder_send(struct video_encoder *encoder, AVFrame *frame, double start, double duration,
                       bool is_last)
{
    size_t count = (size_t)(encoder->frames - encoder->first_interval);
    struct frame_interval *intervals =
        reallocarray(encoder->intervals, count + 1, sizeof *intervals);

    if (!intervals)
        return fail_memory();
    intervals[count] =
        (struct frame_interval){llround(start * NANOSECONDS), llround(duration * NANOSECONDS)};
    encoder->intervals = intervals;
    encoder->frame = frame;
    encoder->is_last_frame = is_last;
    frame->pts = encoder->frames++;
    frame->quality = encoder->context->global_quality;
    if (ffmpeg_encode(encoder->context, frame, take_packet, encoder) < 0)
        return -1;
    return is_last ? ffmpeg_encode(encoder->context, NULL, take_packet, encoder) : 0;
}

static int time_scale(struct ratio rate)
{
    struct ratio reduced = ratio_of((uint64_t)rate.numerator, LEAST_TIME_SCALE);
    int64_t common = (int64_t)reduced.numerator * LEAST_TIME_SCALE;
    uint64_t multiple = size_round_up(LEAST_TIME_SCALE, (uint64_t)rate.numerator);

    if (common <= MOST_TIME_SCALE)
        return (int)common;
    return multiple <= MOST_TIME_SCALE ? (int)multiple : LEAST_TIME_SCALE;
}

AVStream *video_encoder_add_stream(struct video_encoder *encoder)
{
    const AVCodecContext *context = encoder->context;
    const struct muxer *muxer = encoder->file->muxer;
    const struct AVCodecTag *const *labels = encoder->file->context->oformat->codec_tag;
    struct ratio rate = encoder->sequence->clip.rate;
    AVStream *stream = ffmpeg_output_add_stream(encoder->file);

    if (!stream ||
        ffmpeg_check(ffmpeg.avcodec_parameters_from_context(stream->codecpar, context),
                     "cannot describe the video") < 0 ||
        hdr_describe_stream(&encoder->tags, stream) < 0)
        return NULL;
    stream->avg_frame_rate = (AVRational){rate.numerator, rate.denominator};
    stream->time_base =
        muxer->is_quicktime ? (AVRational){1, time_scale(rate)} : av_inv_q(stream->avg_frame_rate);
    stream->sample_aspect_ratio = context->sample_aspect_ratio;
    /* A label that the container does not have is left to the muxer. */
    if (labels && ffmpeg.av_codec_get_id(labels, context->codec_tag) != context->codec_id)
        stream->codecpar->codec_tag = 0;
    /* Apple's players refuse hev1, which is FFmpeg's default. */
    if (muxer->is_quicktime && context->codec_id == AV_CODEC_ID_HEVC)
        stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    return stream;
}

void video_encoder_free(struct video_encoder *encoder)
{
    if (encoder->context)
        ffmpeg.avcodec_free_context(&encoder->context);
    packet_spool_free(&encoder->spool);
    tags_free(&encoder->tags);
    free(encoder->intervals);
}
