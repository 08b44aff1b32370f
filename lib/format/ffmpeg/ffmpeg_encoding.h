/* What the encoders of video and of sound, and the muxer, have in common. */
#ifndef FORMAT_FFMPEG_ENCODING_H
#define FORMAT_FFMPEG_ENCODING_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "format/ffmpeg/ffmpeg_log.h"

/* As ffmpeg_check, but gives the reason from the log, if it has one. */
MUST_CHECK int ffmpeg_check_logged(int result, struct ffmpeg_log *log, const char *action);

/* A context for an encoder whose packets go to that container. */
MUST_CHECK AVCodecContext *
ffmpeg_new_encoder(const AVCodec *codec, const AVFormatContext *container, struct ffmpeg_log *log);

/* Sends a frame, or NULL at the end, and calls `take` with each packet that results. */
typedef int packet_taker(void *context, AVPacket *packet);
MUST_CHECK int ffmpeg_encode(AVCodecContext *encoder, const AVFrame *frame, packet_taker *take,
                             void *context);

/* Whether a word is in a list that has a blank before and after each. */
bool word_is_listed(const char *word, const char *list);

#endif
