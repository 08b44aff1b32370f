/* Notices that an output pattern would replace an operand that has not been read yet, which is
 * usually a mistake. */
#ifndef IO_OVERWRITE_CHECK_H
#define IO_OVERWRITE_CHECK_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Set the first two, which are borrowed, and leave the rest zero. */
struct overwrite_check {
    char *const *operands;
    size_t count;
    size_t current;
    struct operand_hash *hashes; /* of each one's real path, sorted, once that is needed */
};

/* Sets *operand to the operand after `source` that `path` would replace, or to NULL. `source` is
 * the file that its contents come from. Once a source is not among the remaining operands, the
 * position is unknown and every path passes. */
MUST_CHECK int overwrite_check_path(struct overwrite_check *check, const char *path,
                                    const char *source, const char **operand);

/* Sets *operand to any operand that `path` would replace, or that is its folder; or to NULL. */
MUST_CHECK int overwrite_check_all(struct overwrite_check *check, const char *path,
                                   const char **operand);

void overwrite_check_free(struct overwrite_check *check);

#endif
