/* Renders cameras that watch moving specks: see tgen(1). */
#ifndef OP_SCENE_H
#define OP_SCENE_H

#include <stdint.h>

#include "base/pool.h"

struct scene_options {
    uint64_t cameras;
    uint64_t objects;
    uint64_t frames;
    uint64_t size[2];
    double diameter;   /* of an object at the scene's middle, in pixels */
    double noise;      /* its standard deviation, in levels of 255 */
    double distortion; /* OpenCV's k1 */
    uint64_t seed;

    bool unsynchronised; /* cameras differ in place, lens and clock, and paths do not repeat */
    double stagger;      /* the seconds from the first camera's start to the last's */
    double readout;      /* the seconds of a rolling shutter */
};

/* Makes the folder if need be, and writes in it a video for each camera, the rig and the truth. */
MUST_CHECK int scene_render(const struct scene_options *options, const char *folder,
                            struct pool *pool);

#endif
