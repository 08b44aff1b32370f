#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_state.h"
#include "base/size.h"

static _Thread_local const struct io_cancel *bound;

int io_wait(int fd, short events, int milliseconds)
{
    struct pollfd watched[] = {{fd, events, 0}, {bound ? bound->fd : -1, POLLIN, 0}};

    while (poll(watched, COUNT_OF(watched), milliseconds) < 0) {
        if (errno != EINTR)
            return fail_errno("cannot wait for I/O");
    }
    if (watched[1].revents)
        return fail("cancelled");
    return watched[0].revents != 0;
}

int io_read(int fd, void *data, size_t size, size_t *count)
{
    for (bool wait = bound != NULL;; wait = true) {
        if (wait && io_wait(fd, POLLIN, -1) < 0)
            return -1;
        ssize_t done = read(fd, data, size);
        if (done >= 0) {
            *count = (size_t)done;
            return 0;
        }
        if (errno != EINTR && errno != EAGAIN)
            return fail_errno("cannot read");
    }
}

static int fail_shrank(void)
{
    return fail("an input file shrank while it was being read");
}

int io_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t at = 0; at < size;) {
        ssize_t done = pread(fd, (char *)data + at, size - at, (off_t)(offset + at));

        if (done > 0)
            at += (size_t)done;
        else if (done == 0)
            return fail_shrank();
        else if (errno != EINTR)
            return fail_errno("cannot read");
    }
    return 0;
}

int io_read_all(int fd, size_t most, struct buffer *bytes)
{
    const size_t step = 64 * KIB;
    struct file_state state;

    if (file_state_get(fd, &state) < 0)
        return -1;

    off_t size = S_ISREG(state.status.st_mode) ? state.status.st_size : 0;
    for (size_t count = 1; count > 0; bytes->size += count) {
        if (size_max(bytes->size, (uint64_t)size) > most)
            return fail("found more than %zu MiB, expected a smaller file", most / MIB);
        if (buffer_reserve(bytes, bytes->size + step) < 0 ||
            io_read(fd, bytes->data + bytes->size, step, &count) < 0)
            return -1;
    }
    bytes->data[bytes->size] = '\0';
    return size > 0 ? file_state_check(fd, &state) : 0;
}

static int fail_write(void)
{
    bool closed = errno == EPIPE;

    /* The bytes to write were in a mapped file, and are gone. */
    if (errno == EFAULT)
        return fail_shrank();
    error_set_errno("cannot write");
    if (closed)
        error_last()->kind = ERROR_CLOSED_PIPE;
    return -1;
}

int io_write(int fd, const void *data, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t done = write(fd, (const char *)data + at, size - at);

        if (done >= 0)
            at += (size_t)done;
        else if (errno != EINTR && errno != EAGAIN)
            return fail_write();
        else if (io_wait(fd, POLLOUT, -1) < 0)
            return -1;
    }
    return 0;
}

int io_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t at = 0; at < size;) {
        ssize_t done = pwrite(fd, (const char *)data + at, size - at, (off_t)(offset + at));

        if (done >= 0)
            at += (size_t)done;
        else if (errno != EINTR)
            return fail_write();
    }
    return 0;
}

size_t io_grow_pipe(int fd)
{
    const int wanted = (int)IO_PIPE_SIZE;
    int capacity = fcntl(fd, F_GETPIPE_SZ);

    if (capacity >= 0 && capacity < wanted && fcntl(fd, F_SETPIPE_SZ, wanted) >= 0)
        capacity = wanted;
    return capacity < 0 ? 0 : (size_t)capacity;
}

bool io_descriptor_path(int fd, char path[PATH_MAX])
{
    char link[32];

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);

    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

int io_make_folders(const char *path)
{
    char folder[PATH_MAX];

    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        errno = ENAMETOOLONG;
        if (snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path) >= PATH_MAX ||
            (access(folder, F_OK) < 0 && mkdir(folder, 0777) < 0 && errno != EEXIST)) {
            error_set_errno("cannot make the folder");
            return fail_at("%s", folder);
        }
    }
    return 0;
}

const char *io_spill_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

int io_spill_file(void)
{
    const char *directory = io_spill_directory();
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    char path[PATH_MAX];

    if (fd >= 0)
        return fd;
    snprintf(path, sizeof path, "%s/tensorutils.XXXXXX", directory);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        error_set_errno("cannot make a temporary file (TMPDIR says where)");
        return fail_at("%s", directory);
    }
    unlink(path);
    return fd;
}

int io_cancel_init(struct io_cancel *cancel)
{
    cancel->fd = eventfd(0, EFD_CLOEXEC);
    return cancel->fd < 0 ? fail_errno("cannot make an event descriptor") : 0;
}

void io_cancel_raise(const struct io_cancel *cancel)
{
    eventfd_write(cancel->fd, 1);
}

void io_cancel_free(struct io_cancel *cancel)
{
    if (cancel->fd >= 0)
        close(cancel->fd);
    cancel->fd = -1;
}

const struct io_cancel *io_cancel_bind(const struct io_cancel *cancel)
{
    const struct io_cancel *before = bound;

    bound = cancel;
    return before;
}
