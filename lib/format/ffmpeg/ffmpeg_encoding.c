#include "format/ffmpeg/ffmpeg_encoding.h"

#include <string.h>

int ffmpeg_check_logged(int result, struct ffmpeg_log *log, const char *action)
{
    struct phrase reason = ffmpeg_log_take(log).first_error;

    if (result < 0 && result != AVERROR(ENOMEM) && *reason.text)
        return fail("%s: %s", action, reason.text);
    return ffmpeg_check(result, action);
}

AVCodecContext *ffmpeg_new_encoder(const AVCodec *codec, const AVFormatContext *container,
                                   struct ffmpeg_log *log)
{
    AVCodecContext *encoder = ffmpeg.avcodec_alloc_context3(codec);

    if (!encoder) {
        error_set_memory();
        return NULL;
    }
    encoder->opaque = log;
    if (container->oformat->flags & AVFMT_GLOBALHEADER)
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return encoder;
}

int ffmpeg_encode(AVCodecContext *encoder, const AVFrame *frame, packet_taker *take, void *context)
{
    AVPacket *packet = ffmpeg.av_packet_alloc();
    int result = packet ? ffmpeg.avcodec_send_frame(encoder, frame) : AVERROR(ENOMEM);
    int status = 0;

    while (status == 0 && result >= 0) {
        result = ffmpeg.avcodec_receive_packet(encoder, packet);
        if (result >= 0)
            status = take(context, packet);
        ffmpeg.av_packet_unref(packet);
    }
    ffmpeg.av_packet_free(&packet);
    if (status < 0 || result == AVERROR(EAGAIN) || result == AVERROR_EOF)
        return status;
    return ffmpeg_check_logged(result, encoder->opaque, "cannot encode");
}

bool word_is_listed(const char *word, const char *list)
{
    struct phrase spaced;

    snprintf(spaced.text, sizeof spaced.text, " %s ", word);
    return strstr(list, spaced.text) != NULL;
}
