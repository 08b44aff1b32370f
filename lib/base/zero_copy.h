/* Writes to a pipe by vmsplice, which is several times faster than copying.
 *
 * The pipe refers to the writer's pages, which must not change until they have been read. So the
 * last bytes of a transfer are sent one to a pipe slot: once they are all in the pipe, all before
 * them has been read. A reader that splices pages on, as pv does, would hold them longer, so the
 * reader must first declare that it copies. See "Pipes" in tsr(5). */
#ifndef BASE_ZERO_COPY_H
#define BASE_ZERO_COPY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/size.h"

/* Below this, a copy costs less than zero_copy_end. */
#define ZERO_COPY_THRESHOLD (128 * KIB)

/* Enough bytes to take every slot of a pipe of 1 MiB. */
enum {
    ZERO_COPY_TAIL = 256
};

/* Declares that this process takes bytes from the pipe only by copying them. That lasts until it
 * closes any descriptor of that pipe. */
void zero_copy_allow(int fd);

/* Whether the reader of a pipe has declared that. */
bool zero_copy_is_allowed(int fd);

/* As io_write, to a pipe. It returns when `data` is free again. */
MUST_CHECK int zero_copy_write(int fd, const void *data, size_t size);

/* Writes `size` bytes, and returns when all that the pipe held before them has been read. */
MUST_CHECK int zero_copy_end(int fd, const void *data, size_t size);

#endif
