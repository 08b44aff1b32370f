/* From a fitted model to its result. */
#ifndef OP_CALIB_MODEL_SCENE_H
#define OP_CALIB_MODEL_SCENE_H

#include "op/calib/model.h"
#include "op/calib/scene.h"

/* `step` is that between the model's instants. Free the scene even after a failure. */
MUST_CHECK int model_to_scene(const struct model *model, double step, struct scene *scene);
void scene_free(struct scene *scene);

#endif
