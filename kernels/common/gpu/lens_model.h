/* OpenCV's camera models. These declarations are valid in C, CUDA and GLSL.
 *
 * A point (X,Y,Z) in the camera's frame has the normalised coordinates (X/Z, Y/Z). The lens
 * distorts those, and the camera matrix takes them to pixels, whose centres lie on integers.
 *
 * Every backend uses the formulas in this folder: lens_project.h has the model, lens_unproject.h
 * its derivative and inverse, and lens_enclose.h its bounds over a box. */
#ifndef KERNELS_COMMON_GPU_LENS_MODEL_H
#define KERNELS_COMMON_GPU_LENS_MODEL_H

#ifndef GL_core_profile
#include <stdbool.h>
#endif

/* x_camera = rotation * x_world + translation, with z forward and y down. */
struct pose {
    double rotation[3][3];
    double translation[3];
};

struct lens {
    double focal[2];
    double center[2];
    double skew; /* pixels along x for each normalised unit along y */

    /* A pinhole scales by (1 + k1 r^2 + k2 r^4 + k3 r^6) / (1 + k4 r^2 + k5 r^4 + k6 r^6).
     * A fisheye has k1 to k4, which scale the angle from its axis, and no tangential terms. */
    bool fisheye;
    double radial[6];
    double tangential[2];

    /* lens_complete derives these two. */
    bool distorts; /* false for a pinhole whose coefficients are all 0 */
    double reach;  /* the normalised radius up to which the model is valid */
};

#endif
