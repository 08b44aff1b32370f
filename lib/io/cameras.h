/* Several cameras as one source, frame by frame: the next record is always that of the camera whose
 * frame number is lowest. Prints a warning if the cameras differ in rate or length. */
#ifndef IO_CAMERAS_H
#define IO_CAMERAS_H

#include "format/format.h"

/* The --camera NAME=PATH options of a command line. All zero is none. */
struct named_cameras {
    size_t count;
    char **names; /* one for each path; equal names are adjacent */
    char **paths; /* then the plain operands, after named_cameras_prepend */
};

/* The files of one name are read in turn, as one camera: see NUMBERING_CONTINUE. After a
 * failure, `named` can only be freed. */
MUST_CHECK int named_cameras_add(struct named_cameras *named, const char *name, const char *path);

/* Puts the named paths before the operands, so that all count as a tool's input. */
MUST_CHECK int named_cameras_prepend(struct named_cameras *named, char ***operands, size_t *count);

void named_cameras_free(struct named_cameras *named);

/* The operands begin with the paths of `named`, which may be NULL. Each other operand is a camera
 * that is named by its stem, but all images together are one, named as the folder of the first. If
 * that makes a single camera, and none is named, its records are left as they are. The arguments
 * must outlive the source. */
MUST_CHECK struct source *cameras_open(const struct named_cameras *named, char *const *operands,
                                       size_t count, const struct read_options *options);

/* False only if it is known before any frame is read that no camera has this name. That is so for
 * videos and folders; a stream may bring any camera, at any time. */
bool cameras_may_include(const struct named_cameras *named, char *const *operands, size_t count,
                         const char *name);

#endif
