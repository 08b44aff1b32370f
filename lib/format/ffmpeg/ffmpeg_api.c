#include "format/ffmpeg/ffmpeg_api.h"

#include "format/ffmpeg/ffmpeg_log.h"

struct ffmpeg_api ffmpeg;

static int take_over_log(void)
{
    ffmpeg.av_log_set_level(AV_LOG_QUIET);
    ffmpeg.av_log_set_callback(ffmpeg_log_message);
    return 0;
}

#define SYMBOL(function) LIBRARY_SYMBOL(ffmpeg, function)
#define SYMBOLS(functions) ((const struct library_symbol[]){functions(SYMBOL){0}})

static struct library avformat = {SYMBOLS(AVFORMAT_FUNCTIONS), .start = take_over_log};
static struct library swscale = {SYMBOLS(SWSCALE_FUNCTIONS)};
static struct library swresample = {SYMBOLS(SWRESAMPLE_FUNCTIONS)};

static int load(struct library *library, const char *name, int major)
{
    char file[32];

    snprintf(file, sizeof file, "lib%s.so.%d", name, major);
    if (library_load(library, file) < 0)
        return fail_within("video needs FFmpeg's libraries: install the package lib%s%d", name,
                           major);
    return 0;
}

int ffmpeg_load(void)
{
    if (load(&avformat, "avformat", LIBAVFORMAT_VERSION_MAJOR) < 0 ||
        load(&swscale, "swscale", LIBSWSCALE_VERSION_MAJOR) < 0)
        return -1;
    return load(&swresample, "swresample", LIBSWRESAMPLE_VERSION_MAJOR);
}

int ffmpeg_check(int result, const char *action)
{
    char text[AV_ERROR_MAX_STRING_SIZE];

    if (result >= 0)
        return result;
    if (result == AVERROR(ENOMEM))
        return fail_memory();
    ffmpeg.av_strerror(result, text, sizeof text);
    return fail("%s: %s", action, text);
}
