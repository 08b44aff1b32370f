/* OpenCV's camera models. These declarations are valid in C, CUDA and GLSL.
 *
 * A point (X,Y,Z) in the camera's frame has the normalised coordinates (X/Z, Y/Z). The lens
 * distorts those, they are projected onto the sensor if that is tilted, and the camera matrix takes
 * them to pixels, whose centres lie on integers.
 *
 * Every backend uses the formulas in this folder: lens_project.h has the model, lens_unproject.h
 * its derivative and inverse, and lens_enclose.h its bounds over a box. */
#ifndef KERNELS_COMMON_GPU_LENS_MODEL_H
#define KERNELS_COMMON_GPU_LENS_MODEL_H

#include "kernels/common/gpu/real1.h"

#ifndef GL_core_profile
#include <stdbool.h>
#endif

/* x_camera = rotation * x_world + translation, with z forward and y down. */
struct pose {
    real1 rotation[3][3];
    real1 translation[3];
};

struct lens {
    real1 focal[2];
    real1 center[2];
    real1 skew; /* pixels along x for each normalised unit along y */

    /* A pinhole scales by (1 + k1 r^2 + k2 r^4 + k3 r^6) / (1 + k4 r^2 + k5 r^4 + k6 r^6).
     * A fisheye has k1 to k4, which scale the angle from its axis, and no other terms. */
    bool fisheye;
    real1 radial[6];
    real1 tangential[2];
    real1 prism[4]; /* x gains s1 r^2 + s2 r^4, and y gains s3 r^2 + s4 r^4 */
    real1 tilt[2];  /* of the sensor, in radians about x and y */

    /* lens_complete derives the rest. */
    bool distorts; /* false for a pinhole whose coefficients are all 0 */
    bool extended; /* it has a thin prism or a tilt; other lenses skip those formulas */
    real1 reach;   /* the normalised radius up to which the model is valid */

    /* The tilt takes (x, y) to (a x, b x + c y) / (1 + d x + e y). These are a to e. */
    real1 sensor[5];
};

/* The values that its three flags can have together. */
#define LENS_PLAIN 0U
#define LENS_PINHOLE 1U /* with distortion */
#define LENS_FISHEYE 2U
#define LENS_EXTENDED 3U

/* Within the valid radius, the tilt's denominator is at least this. */
#define LENS_LEAST_SENSOR_DEPTH 0.125F

#endif
