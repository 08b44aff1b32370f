/* The named cameras of a calibration file, which may move from frame to frame. */
#ifndef CAMERA_RIG_H
#define CAMERA_RIG_H

#include <stdint.h>

#include "base/buffer.h"
#include "camera/camera.h"

enum {
    RIG_MAX_CAMERAS = 1024
};

/* The frame of a camera that stays as it is. */
#define RIG_EVERY_FRAME INT64_MIN

struct rig_moment {
    int64_t frame;
    struct camera camera;
};

struct rig_member {
    char *name;
    struct buffer moments; /* by ascending frame */
};

/* All zero is an empty rig. */
struct rig {
    size_t count;
    struct rig_member members[RIG_MAX_CAMERAS];
    uint64_t hash;    /* of its names and cameras, for fingerprints */
    bool lenses_only; /* set by rig_load_lenses */
};

/* Reads a calibration, a file or a folder, whose format is told by content: see
 * tensorutils-cameras(7). Errors name the file, the line and the camera. `encoding` is a name for
 * iconv, or NULL for UTF-8. Free the rig even after a failure. */
MUST_CHECK int rig_load(struct rig *rig, const char *path, const char *encoding);

/* The same for what is known of each lens. The file need not have poses, and every pose is the
 * identity. A camera of which only the size is known has focal lengths of 0, its principal point in
 * the middle, and perhaps `fisheye`. Clocks are kept. */
MUST_CHECK int rig_load_lenses(struct rig *rig, const char *path, const char *encoding);

void rig_free(struct rig *rig);

/* The place of a camera in the rig, or rig->count. */
size_t rig_find(const struct rig *rig, const char *name);

/* NULL if the camera moves and has no pose for that frame. */
const struct camera *rig_at(const struct rig *rig, size_t index, int64_t frame);

/* The camera at its earliest moment. */
const struct camera *rig_first(const struct rig *rig, size_t index);

/* Whether any camera has a clock. */
bool rig_has_clocks(const struct rig *rig);

/* Append our own JSON, or anipose's TOML, for the cameras as they first stand. Both hold the whole
 * lens and the clock. */
MUST_CHECK int rig_print_native(const struct rig *rig, struct buffer *text);
MUST_CHECK int rig_print_anipose(const struct rig *rig, struct buffer *text);

/* Completes a camera and adds it, for one frame or for RIG_EVERY_FRAME, in any order. */
MUST_CHECK int rig_add(struct rig *rig, const char *name, int64_t frame, struct camera camera);

#endif
