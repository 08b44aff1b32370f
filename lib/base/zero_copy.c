#include "base/zero_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/io.h"

/* The byte of a pipe that a reader locks to declare that it copies: "tsr" in ASCII. */
enum {
    LOCK_BYTE = 0x747372
};

static struct flock reader_lock(short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = LOCK_BYTE, .l_len = 1};
}

/* The lock is the process's and not the descriptor's, which a shell may hand to another reader. */
void zero_copy_allow(int fd)
{
    struct flock lock = reader_lock(F_RDLCK);

    fcntl(fd, F_SETLK, &lock);
}

bool zero_copy_is_allowed(int fd)
{
    struct flock lock = reader_lock(F_WRLCK);

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
}

/* Each byte value at an address of its own, in memory that never changes again. */
static unsigned char byte_values[UCHAR_MAX + 1];

static void fill_byte_values(void)
{
    for (unsigned value = 0; value <= UCHAR_MAX; value++)
        byte_values[value] = (unsigned char)value;
}

/* These two return how much they spliced. A failure only leaves more for io_write, which reports
 * the error. */
static size_t splice_bytes(int fd, const unsigned char *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct iovec bytes[ZERO_COPY_TAIL];
    size_t spliced = 0;

    pthread_once(&once, fill_byte_values);
    size = size_min(size, ZERO_COPY_TAIL);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (struct iovec){&byte_values[data[i]], 1};
    for (ssize_t done;
         spliced < size && (done = vmsplice(fd, bytes + spliced, size - spliced, 0)) > 0;)
        spliced += (size_t)done;
    return spliced;
}

static size_t splice_pages(int fd, const unsigned char *data, size_t size)
{
    struct iovec rest = {(void *)data, size};

    for (ssize_t done; rest.iov_len > 0 && (done = vmsplice(fd, &rest, 1, 0)) > 0;)
        rest = (struct iovec){(char *)rest.iov_base + done, rest.iov_len - (size_t)done};
    return size - rest.iov_len;
}

/* Usually true at once. It is not if the pipe has more slots, or the tail had to be copied. */
static int await_at_most(int fd, size_t size)
{
    for (int queued;;) {
        if (ioctl(fd, FIONREAD, &queued) < 0)
            return fail_errno("cannot write");
        if ((size_t)queued <= size)
            return 0;

        struct pollfd closing = {.fd = fd};
        if (poll(&closing, 1, 1) > 0) {
            error_set(ERROR_CLOSED_PIPE, "cannot write: the pipe has closed");
            return -1;
        }
    }
}

int zero_copy_end(int fd, const void *data, size_t size)
{
    size_t spliced = splice_bytes(fd, data, size);

    if (io_write(fd, (const char *)data + spliced, size - spliced) < 0)
        return -1;
    return await_at_most(fd, size);
}

int zero_copy_write(int fd, const void *data, size_t size)
{
    bool can_splice = size >= ZERO_COPY_THRESHOLD && zero_copy_is_allowed(fd);
    size_t spliced = can_splice ? splice_pages(fd, data, size - ZERO_COPY_TAIL) : 0;

    return (spliced > 0 ? zero_copy_end : io_write)(fd, (const char *)data + spliced,
                                                    size - spliced);
}
