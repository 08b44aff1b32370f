#include "format/ffmpeg/ffmpeg_log.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "format/ffmpeg/ffmpeg_api.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct ffmpeg_log *bound;

/* Each context that FFmpeg logs for begins with a pointer to its class. */
static struct ffmpeg_log *log_of(void *context)
{
    while (context) {
        const AVClass *class = *(const AVClass **)context;

        if (class == ffmpeg.avformat_get_class())
            return ((AVFormatContext *)context)->opaque;
        if (class == ffmpeg.avcodec_get_class())
            return ((AVCodecContext *)context)->opaque;
        if (!class || !class->parent_log_context_offset)
            break;
        memcpy(&context, (char *)context + class->parent_log_context_offset, sizeof context);
    }
    return NULL;
}

void ffmpeg_log_bind(struct ffmpeg_log *log)
{
    bound = log;
}

PRINTF_LIKE(3, 0)
void ffmpeg_log_message(void *context, int level, const char *format, va_list arguments)
{
    bool lacks_memory = errno == ENOMEM;
    struct ffmpeg_log *log = log_of(context);

    if (!log)
        log = bound;
    if (!log || level > AV_LOG_INFO)
        return;
    pthread_mutex_lock(&lock);
    /* The MP4 and Matroska demuxers say this, and then end as if all were well. */
    log->cut_off |= strstr(format, "partial file") || strstr(format, "File ended prematurely");
    /* With several threads, H.264 may conceal errors and yet not mark the frame. */
    log->concealed |= strstr(format, "concealing %d DC") != NULL;
    /* Decoders report a failed allocation as damage, or drop the frame and go on. */
    log->lacked_memory |= lacks_memory && level <= AV_LOG_ERROR;

    char *text = log->first_error.text;
    if (level <= AV_LOG_ERROR && !*text) {
        vsnprintf(text, sizeof log->first_error.text, format, arguments);
        text[strcspn(text, "\r\n\x1b")] = '\0';
    }
    pthread_mutex_unlock(&lock);
}

struct ffmpeg_log ffmpeg_log_take(struct ffmpeg_log *log)
{
    pthread_mutex_lock(&lock);
    struct ffmpeg_log taken = *log;
    *log = (struct ffmpeg_log){0};
    pthread_mutex_unlock(&lock);
    return taken;
}
