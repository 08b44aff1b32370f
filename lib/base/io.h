/* System calls on descriptors, retried after signals, short transfers and non-blocking pipes.
 * Errors say what failed but not on which file. */
#ifndef BASE_IO_H
#define BASE_IO_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/size.h"

/* Reads at least one byte, or none at the end of the input. */
MUST_CHECK int io_read(int fd, void *data, size_t size, size_t *count);

/* Reads all `size` bytes from a place that the file is known to hold. */
MUST_CHECK int io_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Appends all that is left, and a NUL as buffer_print does. More than `most` bytes are an error,
 * and so is a file that changes meanwhile. */
MUST_CHECK int io_read_all(int fd, size_t most, struct buffer *bytes);

MUST_CHECK int io_write(int fd, const void *data, size_t size);
MUST_CHECK int io_write_at(int fd, const void *data, size_t size, uint64_t offset);

/* Waits for poll(2) `events`, for ever if `milliseconds` is negative. Returns 1 when they came, 0
 * when time ran out, or -1. */
MUST_CHECK int io_wait(int fd, short events, int milliseconds);

/* The most that an ordinary user may ask for. One with many pipes is refused even that. */
#define IO_PIPE_SIZE MIB

/* Asks for a pipe of that size, which needs fewer wake-ups, and returns the capacity that it has.
 */
size_t io_grow_pipe(int fd);

/* The path by which an open file is now reached. Returns false if the system does not say. */
bool io_descriptor_path(int fd, char path[PATH_MAX]);

/* Makes the missing folders of a path, up to its last slash. Errors name the folder. */
MUST_CHECK int io_make_folders(const char *path);

/* An unlinked file in $TMPDIR for temporary data, or -1; and a name for it in messages. */
MUST_CHECK int io_spill_file(void);
const char *io_spill_directory(void);

/* Wakes threads that wait for input after their job has failed elsewhere. Once a token is raised,
 * io_read and io_wait fail in every thread that is bound to it. */
struct io_cancel {
    int fd;
};

MUST_CHECK int io_cancel_init(struct io_cancel *cancel);
void io_cancel_raise(const struct io_cancel *cancel);
void io_cancel_free(struct io_cancel *cancel);

/* Binds the calling thread to a token, or to NULL, and returns the one it had. */
const struct io_cancel *io_cancel_bind(const struct io_cancel *cancel);

#endif
