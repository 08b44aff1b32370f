/* Refuses a file of a pattern that would replace an operand whose turn has not come, which is more
 * often a mistake than meant. */
#ifndef IO_OVERWRITE_CHECK_H
#define IO_OVERWRITE_CHECK_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Set the first two, which are borrowed, and leave the rest zero. */
struct unread {
    char *const *operands;
    size_t count;
    size_t current;
    uint64_t *places; /* a hash of each one's real path, once that is needed */
};

/* Fails if `path` is an operand after `source`, the one that its contents are made from. Once a
 * source is not among those that are left, nothing is known and all passes. */
MUST_CHECK int unread_spare(struct unread *unread, const char *path, const char *source);

void unread_free(struct unread *unread);

#endif
