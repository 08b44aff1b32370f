/* The cameras of a rig that took some tracks. */
#ifndef OP_IMAGE_TRACKS_RIG_CAMERAS_H
#define OP_IMAGE_TRACKS_RIG_CAMERAS_H

#include "camera/rig.h"
#include "op/image_tracks/image_tracks.h"

/* Sets each camera's place in the rig, by its name or that of its file, or else by the numbers in
 * all the names. */
MUST_CHECK int image_tracks_find_cameras(const struct image_tracks *tracks, const struct rig *rig,
                                         size_t *members);

/* Rewrites a camera for frames of that size. For a table the size is 0, and the pixels are those of
 * the calibration. */
MUST_CHECK int image_tracks_fit_camera(struct camera *camera, const char *name, size_t width,
                                       size_t height);

#endif
