/* What a calibration finds: the cameras, and the paths of the objects that they saw. */
#ifndef OP_CALIB_SCENE_H
#define OP_CALIB_SCENE_H

#include "camera/camera.h"

struct scene_camera {
    const char *name;
    struct camera camera;
    size_t points_seen;
    size_t points_used;
    double residual; /* RMS, in pixels, of the points used */
};

struct path_sample {
    double time; /* the rig's, in seconds */
    struct vector position;
};

/* A stretch of one object's path without gaps, about a frame apart, by ascending time. */
struct scene_path {
    struct path_sample *samples;
    size_t count;
};

struct scene {
    struct scene_camera *cameras;
    size_t camera_count;
    struct scene_path *paths;
    size_t path_count;
};

#endif
