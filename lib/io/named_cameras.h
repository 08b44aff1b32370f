/* The --camera and --offset options of a command line, or the clocks of its --cameras. */
#ifndef IO_NAMED_CAMERAS_H
#define IO_NAMED_CAMERAS_H

#include "io/rig_clock.h"

struct camera_offset {
    char *camera;
    struct camera_clock clock;
};

/* All zero is none. After a failure it can only be freed. */
struct named_cameras {
    size_t count;
    char **names; /* one for each path; equal names are adjacent */
    char **paths; /* then the plain operands, after named_cameras_prepend */

    size_t offset_count;
    struct camera_offset *offsets;

    const struct rig *rig; /* borrowed: if set, it has clocks, and there are no offsets */
};

/* Reads NAME=VALUE, and returns the name for the caller to free. */
MUST_CHECK char *camera_option_split(const char *text, const char **value);

/* Takes NAME=PATH. The files of one name are read in turn, as one camera: see NUMBERING_CONTINUE.
 */
MUST_CHECK int named_cameras_add(struct named_cameras *named, const char *text);

/* Takes NAME=FRAMES or NAME=SECONDSs. */
MUST_CHECK int named_cameras_add_offset(struct named_cameras *named, const char *text);

/* Puts the named paths before the operands, so that all count as a tool's input. Fails if an offset
 * is for a camera that they cannot have. */
MUST_CHECK int named_cameras_prepend(struct named_cameras *named, char ***operands, size_t *count);

/* Fails if it is known before any frame is read that no camera has this name. That is so for
 * videos and folders; a stream may bring any camera, at any time. */
MUST_CHECK int named_cameras_require(const struct named_cameras *named, char *const *operands,
                                     size_t count, const char *name);

/* Fails, saying that the input has no such camera. */
MUST_CHECK int fail_unknown_camera(const char *name);

/* NULL if there is no rig, or it has no such camera. */
const struct camera *named_cameras_in_rig(const struct named_cameras *named, const char *name);

struct camera_clock named_cameras_clock(const struct named_cameras *named, const char *name);

/* Fails if an offset is in seconds although no camera has a rate. */
MUST_CHECK int named_cameras_check_rate(const struct named_cameras *named, double rate);

bool named_cameras_use_seconds(const struct named_cameras *named);

void named_cameras_free(struct named_cameras *named);

#endif
