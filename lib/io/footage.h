/* The cameras that a command line gives: by name, and as plain operands. */
#ifndef IO_FOOTAGE_H
#define IO_FOOTAGE_H

#include "format/format.h"

/* All zero has no named cameras. */
struct footage {
    struct buffer names; /* of char *, one for each named path */
    struct buffer paths; /* of char *: the named ones, each camera's together; then the operands */
};

/* The files of one name play in turn, as one camera whose numbers and times run on. */
MUST_CHECK int footage_add(struct footage *footage, const char *name, const char *path);

/* Puts the named paths before the operands, so that all count as a tool's input. */
MUST_CHECK int footage_take_operands(struct footage *footage, char ***operands, size_t *count);

/* Whether it is plain before any frame is read that no camera has this name. Only videos and
 * folders tell: a stream may bring any camera, at any time. The operands are as for footage_open.
 */
bool footage_lacks(const struct footage *footage, char *const *operands, size_t count,
                   const char *name);

/* All cameras, frame by frame. The operands are as the call above left them. They, the footage and
 * the options must outlive the source. */
MUST_CHECK struct source *footage_open(const struct footage *footage, char *const *operands,
                                       size_t count, const struct read_options *options);

void footage_free(struct footage *footage);

#endif
