/* Where the cameras and the objects of a rendered scene are. */
#ifndef OP_SCENE_LAYOUT_H
#define OP_SCENE_LAYOUT_H

#include "camera/camera.h"
#include "op/voxel/scene.h"

enum {
    SCENE_FRAME_RATE = 30 /* of the truth, and of the first camera */
};

MUST_CHECK int scene_layout_camera(const struct scene_options *options, size_t index,
                                   struct camera *camera);

/* Of that camera: a numerator and a denominator. */
const int64_t *scene_layout_rate(const struct scene_options *options, size_t index);

/* Of every object, in the world. */
double scene_layout_diameter(const struct scene_options *options);

/* `frame` is at SCENE_FRAME_RATE, on the rig's clock. */
struct vector scene_layout_place(const struct scene_options *options, size_t object, double frame);

#endif
