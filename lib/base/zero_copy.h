/* Lends pages to a pipe instead of copying them in, which is several times faster.
 *
 * Lent pages must not change until they have been read. So a loan ends with the transfer's last
 * few bytes, sent so that each takes one of the pipe's slots: once they are all in, all that came
 * before them is out. A reader that splices pages on, as pv does, would keep them longer still, so
 * memory is lent only to a reader that has promised to copy. See "Pipes" in tsr(5). */
#ifndef BASE_ZERO_COPY_H
#define BASE_ZERO_COPY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/size.h"

/* Below this, a copy costs less than ending a loan. */
#define ZERO_COPY_THRESHOLD (128 * KIB)

/* Enough bytes to take every slot of a pipe of 1 MiB. */
enum {
    ZERO_COPY_TAIL = 256
};

/* Promises that this process takes bytes from the pipe only by copying them. The promise lasts
 * until it closes any descriptor of that pipe. */
void zero_copy_allow(int fd);

/* Whether the reader of a pipe has made that promise. */
bool zero_copy_is_allowed(int fd);

/* As io_write, to a pipe. It returns when `data` is free again. */
MUST_CHECK int zero_copy_write(int fd, const void *data, size_t size);

/* Writes `size` bytes, and returns when all that the pipe held before them has been read. */
MUST_CHECK int zero_copy_end(int fd, const void *data, size_t size);

#endif
