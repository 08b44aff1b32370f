/* Notices that a regular file was written to while it was open, by its size and its times. */
#ifndef BASE_FILE_STATE_H
#define BASE_FILE_STATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

struct file_state {
    struct stat status;
    uint64_t path_hash; /* of the path that the file had, to tell a rename from a write */
};

MUST_CHECK int file_state_get(int fd, struct file_state *state);

/* Fails if the contents may differ from what they were at `before`. A file that was only renamed,
 * linked, removed or given another owner or mode passes. The error does not name the file. */
MUST_CHECK int file_state_check(int fd, const struct file_state *before);

/* Whether both are regular files, and the first was modified later. Equal times do not show which
 * was written last. Opens neither. */
bool file_is_newer(const char *path, const char *other);

#endif
