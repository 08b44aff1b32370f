#include "io/failure_notice.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "io/outfile.h"
#include "stream/failure_line.h"
#include "stream/pipe_flag.h"

enum {
    HANDLER_WAIT_MS = 1000
};

static atomic_int output_fd = -1;
static struct stat at_start; /* constant once `output_fd` is set */
static bool owns_flag;       /* false if another writer set it first */
static atomic_bool omits_line;

/* A FIFO stays open to the end of the process, so that its reader sees the flag's last state. */
static int find_descriptor(const char *path)
{
    int fd = outfile_descriptor(path);
    struct stat status;

    if (fd < 0 && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fd;
}

void failure_notice_prepare(const char *path)
{
    int fd = atomic_load(&output_fd) < 0 ? find_descriptor(path) : -1;

    if (fd < 0 || fstat(fd, &at_start) < 0)
        return;
    if (S_ISFIFO(at_start.st_mode))
        owns_flag = pipe_flag_prepare(fd) && pipe_flag_change(fd, true);
    if (S_ISFIFO(at_start.st_mode) || S_ISSOCK(at_start.st_mode) || S_ISREG(at_start.st_mode))
        atomic_store(&output_fd, fd);
}

void failure_notice_omit_line(void)
{
    atomic_store(&omits_line, true);
}

void failure_notice_cancel(void)
{
    int fd = atomic_exchange(&output_fd, -1);

    if (fd >= 0 && owns_flag)
        pipe_flag_change(fd, false);
}

/* What a file held before `>>` is still valid if nothing has been added to it. */
static bool is_untouched_file(int fd)
{
    struct stat now;

    return S_ISREG(at_start.st_mode) && (fcntl(fd, F_GETFL) & O_APPEND) && at_start.st_size > 0 &&
           fstat(fd, &now) == 0 && now.st_size == at_start.st_size;
}

/* Where the line is to go, for the first caller only; or -1. */
static int take_descriptor(void)
{
    int fd = atomic_exchange(&output_fd, -1);

    return fd < 0 || atomic_load(&omits_line) || is_untouched_file(fd) ? -1 : fd;
}

/* After 2>&1, the error itself has ended the output. */
static bool is_standard_error(void)
{
    struct stat status;

    return fstat(STDERR_FILENO, &status) == 0 && status.st_dev == at_start.st_dev &&
           status.st_ino == at_start.st_ino;
}

void failure_notice_send(void)
{
    int fd = take_descriptor();

    if (fd >= 0 && !is_standard_error()) {
        int ignored = io_write(fd, FAILURE_LINE, FAILURE_LINE_SIZE);
        (void)ignored;
    }
}

/* Another thread may fill the pipe after poll returns, so the write must not block. */
void failure_notice_send_from_handler(void)
{
    struct pollfd room = {.fd = take_descriptor(), .events = POLLOUT};

    if (room.fd < 0 || poll(&room, 1, HANDLER_WAIT_MS) <= 0)
        return;

    int flags = fcntl(room.fd, F_GETFL);
    fcntl(room.fd, F_SETFL, flags | O_NONBLOCK);
    ssize_t ignored = write(room.fd, FAILURE_LINE, FAILURE_LINE_SIZE);
    (void)ignored;
    fcntl(room.fd, F_SETFL, flags);
}
