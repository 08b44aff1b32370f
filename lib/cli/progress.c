#include "cli/progress.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/io.h"
#include "base/pool.h"
#include "cli/message.h"
#include "io/folder.h"
#include "io/operand.h"

enum {
    FIRST_DRAW_MS = 1000,
    REDRAW_MS = 200,
    BAR_WIDTH = 30
};

static struct {
    _Atomic uint64_t done;
    uint64_t total;
    char *const *operands;
    size_t count;
    struct folder_options folders;
    struct io_cancel stop;
    pthread_t thread;
    bool running;
} progress;

static void draw(double seconds)
{
    static const char filled[BAR_WIDTH + 1] = "##############################";
    double done = (double)size_min(atomic_load(&progress.done), progress.total);
    double fraction = done / (double)progress.total;
    char line[128];

    int length =
        snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %.0f MB/s", BAR_WIDTH,
                 (int)(fraction * BAR_WIDTH), filled, fraction * 100, done / seconds / 1e6);
    if (fraction > 0)
        snprintf(line + length, sizeof line - (size_t)length, "  %.0f s left",
                 seconds / fraction - seconds);
    message_status(line);
}

/* 0 if it is not known. */
static uint64_t size_of(const char *operand)
{
    struct stat status;

    if (strcmp(operand, "-") == 0) {
        bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);

        return is_file ? (uint64_t)status.st_size : 0;
    }

    uint64_t size = operand_file_size(operand);
    return size > 0 ? size : folder_size(operand, &progress.folders);
}

/* Only files have a known size. So in a pipeline only the first tool draws a bar. */
static bool find_total(void)
{
    for (size_t i = 0; i < progress.count; i++) {
        const char *operand = progress.operands[i];
        uint64_t size = size_of(operand);
        struct stat status;

        /* One missing or empty file of a long list should not cost the bar. */
        if (size == 0 && (strcmp(operand, "-") == 0 ||
                          (stat(operand, &status) == 0 && S_ISFIFO(status.st_mode))))
            return false;
        progress.total += size;
    }
    return progress.total > 0;
}

static void *draw_until_stopped(void *unused)
{
    double start = clock_seconds();

    if (io_wait(progress.stop.fd, POLLIN, FIRST_DRAW_MS) != 0 || !find_total())
        return unused;
    do
        draw(clock_seconds() - start);
    while (io_wait(progress.stop.fd, POLLIN, REDRAW_MS) == 0);
    message_status("");
    return unused;
}

_Atomic uint64_t *progress_start(char *const *operands, size_t count, struct folder_options folders)
{
    if (!isatty(STDERR_FILENO))
        return NULL;
    progress.operands = operands;
    progress.count = count;
    progress.folders = folders;
    progress.folders.allows_videos = true;
    if (io_cancel_init(&progress.stop) < 0)
        return NULL;
    progress.running = thread_start(&progress.thread, draw_until_stopped, NULL) == 0;
    if (!progress.running)
        io_cancel_free(&progress.stop);
    return progress.running ? &progress.done : NULL;
}

void progress_stop(void)
{
    if (!progress.running)
        return;
    io_cancel_raise(&progress.stop);
    pthread_join(progress.thread, NULL);
    io_cancel_free(&progress.stop);
    progress.running = false;
}
