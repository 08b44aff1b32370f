/* What FFmpeg reports only in its log. Nothing is printed. */
#ifndef FORMAT_FFMPEG_LOG_H
#define FORMAT_FFMPEG_LOG_H

#include <stdarg.h>
#include <stdbool.h>

#include "base/text.h"

/* Collects the messages of each AVFormatContext and AVCodecContext whose `opaque` points to it. No
 * context may use `opaque` for anything else. All zero is empty. */
struct ffmpeg_log {
    struct phrase first_error;
    bool cut_off;       /* a demuxer has met the end of its input too soon */
    bool concealed;     /* a decoder has made up part of a frame */
    bool lacked_memory; /* an error has followed an allocation that failed */
};

/* Returns what has been collected, and empties the log. FFmpeg's threads may be writing to it. */
struct ffmpeg_log ffmpeg_log_take(struct ffmpeg_log *log);

/* Has the calling thread's messages from other contexts go to `log`, or nowhere if that is NULL. */
void ffmpeg_log_bind(struct ffmpeg_log *log);

/* For av_log_set_callback. */
void ffmpeg_log_message(void *context, int level, const char *format, va_list arguments);

#endif
