/* The error of an observation, and its derivatives. */
#ifndef OP_CALIB_REPROJECTION_H
#define OP_CALIB_REPROJECTION_H

#include "op/calib/model.h"

/* For x and y in the image. */
struct reprojection {
    double error[2];
    struct vector by_point[2];
    struct vector local; /* the point in the camera's frame */
    struct vector by_local[2];
    double pixel[2];
};

/* False if the point is behind the camera. */
bool reproject(const struct model_camera *camera, const struct model_point *point,
               const struct observation *observation, struct reprojection *result);

void reprojection_by_camera(const struct model_camera *camera,
                            const struct observation *observation,
                            const struct reprojection *reprojection,
                            double derivatives[2][PARAMETERS]);

#endif
