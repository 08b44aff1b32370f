#include "format/ffmpeg/ffmpeg_api.h"

#include <pthread.h>

#include "base/library.h"
#include "format/ffmpeg/ffmpeg_log.h"

struct ffmpeg_api ffmpeg;

struct symbol {
    const char *name;
    void *pointer;
};

#define SYMBOL(function) {#function, &ffmpeg.function},
#define SYMBOLS(functions) ((const struct symbol[]){functions(SYMBOL){0}})

static int load_library(const char *name, int major, const struct symbol *symbols)
{
    char file[32];

    snprintf(file, sizeof file, "lib%s.so.%d", name, major);
    void *library = library_open(NULL, file);
    if (!library)
        return fail_within("video needs FFmpeg's libraries: install the package lib%s%d", name,
                           major);
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        if (library_find(library, symbol->name, symbol->pointer) < 0)
            return fail_within("%s", file);
    }
    return 0;
}

static int load_libraries(void)
{
    if (load_library("avformat", LIBAVFORMAT_VERSION_MAJOR, SYMBOLS(AVFORMAT_FUNCTIONS)) < 0 ||
        load_library("swscale", LIBSWSCALE_VERSION_MAJOR, SYMBOLS(SWSCALE_FUNCTIONS)) < 0 ||
        load_library("swresample", LIBSWRESAMPLE_VERSION_MAJOR, SYMBOLS(SWRESAMPLE_FUNCTIONS)) < 0)
        return -1;
    ffmpeg.av_log_set_level(AV_LOG_QUIET);
    ffmpeg.av_log_set_callback(ffmpeg_log_message);
    return 0;
}

int ffmpeg_load(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded;

    pthread_mutex_lock(&lock);
    loaded = loaded || load_libraries() == 0;
    int status = loaded ? 0 : -1;
    pthread_mutex_unlock(&lock);
    /* No file is at fault, so --skip-bad must not skip one. */
    if (status < 0)
        error_last()->kind = ERROR_RESOURCE;
    return status;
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
