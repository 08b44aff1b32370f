/* A camera from the 3x4 matrix that takes points of the world to its pixels. */
#ifndef CAMERA_PROJECTION_H
#define CAMERA_PROJECTION_H

#include "camera/camera.h"

/* The matrix is row-major, of any scale and sign. A size that is not set already is left open. */
MUST_CHECK int projection_to_camera(const double matrix[12], struct camera *camera);

#endif
