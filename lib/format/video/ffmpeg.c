#include "format/video/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/size.h"

#define LOG_STEP (64 * KIB)

enum {
    MAX_ARGUMENTS = 128
};

void ffmpeg_add(struct ffmpeg *ffmpeg, const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ffmpeg->too_long |= length >= sizeof text;
    ffmpeg->out_of_memory |= buffer_print(&ffmpeg->arguments, " %s", text) < 0;
}

static int spawn(struct ffmpeg *ffmpeg, char *const *argv, int input, int output)
{
    /* No colours in the log, and no report file. Unless the user has tuned malloc, ffmpeg's frames
     * get huge pages, which saves a tenth of its time on a short clip. */
    const char *const variables[] = {
        "AV_LOG_FORCE_NOCOLOR=1",
        "FFREPORT",
        getenv("GLIBC_TUNABLES") ? NULL : "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
        NULL,
    };
    const int descriptors[] = {input, output, ffmpeg->log_fd};
    const struct child_options options = {.variables = variables, .descriptors = descriptors};

    if (child_start(&ffmpeg->child, argv, options) < 0)
        return fail_within("this format needs the ffmpeg program");
    return 0;
}

int ffmpeg_start(struct ffmpeg *ffmpeg, const char *level, int input, int output)
{
    char *argv[MAX_ARGUMENTS + 1] = {NULL};
    char common[128];
    char *const parts[] = {common, (char *)ffmpeg->arguments.data};
    size_t count = 0;

    if (ffmpeg->out_of_memory)
        return fail_memory();
    snprintf(common, sizeof common,
             "ffmpeg -hide_banner -nostdin -nostats -loglevel repeat+level+%s", level);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *rest;

        for (char *word = strtok_r(parts[i], " ", &rest); word && count < MAX_ARGUMENTS;
             word = strtok_r(NULL, " ", &rest))
            argv[count++] = word;
    }
    if (ffmpeg->too_long || count == MAX_ARGUMENTS)
        return fail("the command line for ffmpeg is too long");

    if (buffer_reserve(&ffmpeg->log, LOG_STEP) < 0)
        return -1;
    ffmpeg->log_fd = memfd_create("ffmpeg log", MFD_CLOEXEC);
    if (ffmpeg->log_fd < 0)
        return fail_errno("cannot make a log for ffmpeg");
    return spawn(ffmpeg, argv, input, output);
}

/* Appends the new part of the log file to the unread text, and frees the file's old pages. */
static int fetch_log(struct ffmpeg *ffmpeg, size_t *count)
{
    struct buffer *log = &ffmpeg->log;
    uint64_t before = size_round_down(ffmpeg->log_fetched, LOG_STEP);

    log->size -= ffmpeg->log_head;
    memmove(log->data, log->data + ffmpeg->log_head, log->size);
    ffmpeg->log_head = 0;
    if (buffer_reserve(log, log->size + LOG_STEP) < 0)
        return -1;

    ssize_t done;
    do
        done = pread(ffmpeg->log_fd, log->data + log->size, LOG_STEP, (off_t)ffmpeg->log_fetched);
    while (done < 0 && errno == EINTR);
    if (done < 0)
        return fail_errno("cannot read the log of ffmpeg");
    *count = (size_t)done;
    log->size += *count;
    ffmpeg->log_fetched += *count;
    if (ffmpeg->log_fetched >= before + LOG_STEP)
        fallocate(ffmpeg->log_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)before,
                  LOG_STEP);
    return 0;
}

static const char *without_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes ? text + strlen(*prefixes) : text;
}

/* A line is "[where @ address] [level] text", with any number of the first part. */
static void note_error(struct ffmpeg *ffmpeg, const char *line)
{
    static const char *const levels[] = {"[error] ", "[fatal] ", "[panic] ", NULL};
    static const char *const names[] = {"file:/dev/stdin: ", "pipe:0: ", NULL};
    struct phrase *error = &ffmpeg->first_error;

    /* Raw frames are written even if their timestamps repeat. */
    if (*error->text || strstr(line, "non monotonically increasing dts"))
        return;
    for (const char *end; *line == '[' && (end = strstr(line, "] ")); line = end + 2) {
        if (without_prefix(line, levels) != line)
            snprintf(error->text, sizeof error->text, "%s", without_prefix(end + 2, names));
    }
}

int ffmpeg_log_line(struct ffmpeg *ffmpeg, const char **line)
{
    *line = NULL;
    for (size_t count = 1; count > 0;) {
        char *start = (char *)ffmpeg->log.data + ffmpeg->log_head;
        char *end = memchr(start, '\n', ffmpeg->log.size - ffmpeg->log_head);

        if (end) {
            *end = '\0';
            ffmpeg->log_head += (size_t)(end + 1 - start);
            note_error(ffmpeg, start);
            *line = start;
            break;
        }
        if (fetch_log(ffmpeg, &count) < 0)
            return -1;
    }
    return 0;
}

int ffmpeg_require_silence(struct ffmpeg *ffmpeg)
{
    for (const char *line = ""; line;) {
        if (ffmpeg_log_line(ffmpeg, &line) < 0)
            return -1;
    }
    return *ffmpeg->first_error.text ? fail("ffmpeg failed: %s", ffmpeg->first_error.text) : 0;
}

int ffmpeg_wait(struct ffmpeg *ffmpeg)
{
    if (child_wait(&ffmpeg->child) < 0)
        return -1;

    int status = ffmpeg->child.status;
    child_reap(&ffmpeg->child);
    if (status < 0)
        return fail("ffmpeg died of signal %d", -status);
    if (status == 0)
        return 0;
    if (ffmpeg_require_silence(ffmpeg) < 0)
        return -1;
    return fail("ffmpeg failed with status %d", status);
}

void ffmpeg_free(struct ffmpeg *ffmpeg)
{
    if (ffmpeg->child.pid > 0)
        child_reap(&ffmpeg->child);
    if (ffmpeg->log.data && ffmpeg->log_fd >= 0)
        close(ffmpeg->log_fd);
    buffer_free(&ffmpeg->arguments);
    buffer_free(&ffmpeg->log);
}
