/* The ffmpeg program as a child process. It runs without a shell and gets no file names, only its
 * standard input and output. Network protocols are disabled. */
#ifndef FORMAT_FFMPEG_H
#define FORMAT_FFMPEG_H

#include "base/buffer.h"
#include "base/child.h"
#include "base/text.h"

/* All zero means not started. */
struct ffmpeg {
    struct buffer arguments; /* separated by blanks */
    bool too_long;           /* an argument was cut off */
    bool out_of_memory;      /* an argument could not be stored */
    struct child child;      /* its pid is 0 again after ffmpeg_wait */

    /* The log goes to a file in memory, which unlike a pipe never makes ffmpeg wait for us. */
    struct buffer log; /* the part that has been read from that file */
    size_t log_head;
    uint64_t log_fetched;
    int log_fd;

    struct phrase first_error; /* of the lines read so far; or empty */
};

/* Adds arguments, separated by blanks. ffmpeg_start reports any failure. */
PRINTF_LIKE(2, 3) void ffmpeg_add(struct ffmpeg *ffmpeg, const char *format, ...);

/* Borrows the two descriptors. `level` is ffmpeg's -loglevel. */
MUST_CHECK int ffmpeg_start(struct ffmpeg *ffmpeg, const char *level, int input, int output);

/* The next line that has been logged, valid until the next call; NULL if there is none yet. */
MUST_CHECK int ffmpeg_log_line(struct ffmpeg *ffmpeg, const char **line);

/* Waits for it to end. If it failed, reads the rest of the log and fails with the reason. */
MUST_CHECK int ffmpeg_wait(struct ffmpeg *ffmpeg);

/* Reads the rest of the log, and fails with its first error, if it has one. */
MUST_CHECK int ffmpeg_require_silence(struct ffmpeg *ffmpeg);

/* Kills it if it still runs. */
void ffmpeg_free(struct ffmpeg *ffmpeg);

#endif
