/* One calibrated camera at one moment. */
#ifndef CAMERA_CAMERA_H
#define CAMERA_CAMERA_H

#include "base/text.h"
#include "base/vector.h"
#include "kernels/common/lens.h"

enum {
    CAMERA_MOST_COEFFICIENTS = 14 /* that OpenCV ever lists */
};

/* No real camera or length exceeds this, and products of a few such numbers do not overflow. */
#define CAMERA_LARGEST_NUMBER 1e30

/* How the program that made a calibration reads an image whose file gives it an orientation. */
enum camera_pixels {
    PIXELS_UPRIGHT,
    PIXELS_STORED, /* and it reads no video */
    PIXELS_UNKNOWN
};

/* When a camera saw what is at a pixel, on the clock of its rig. All zero is in step with that. */
struct camera_timing {
    double offset; /* the rig's time, in seconds, at the camera's own time 0 */
    double drift;  /* a second of the camera lasts 1 + drift seconds of the rig */

    /* Its frames in one of its own seconds, for footage and tables without times; or 0. */
    double frame_rate;

    /* The rolling shutter's seconds from the left edge to the right, and from the top to the
     * bottom. One of them is 0. A frame's time is that of the middle of the image. */
    double readout[2];
};

struct camera {
    struct lens lens;
    struct pose pose;
    struct camera_timing timing;
    size_t width; /* of the images that the lens describes */
    size_t height;

    /* With `any_size`: how many pixels right of and below the middle its axis lies. */
    double center_shift;

    /* The calibration gave only a horizontal field of view, so the height is a placeholder. */
    bool any_size;

    /* The calibration is in pixels but gives no frame size, so both sides are placeholders. */
    bool size_unknown;

    /* With `size_unknown`: the principal point's y counts up from the bottom row. */
    bool center_from_bottom;

    /* The pose's matrix is not quite a rotation, or is a reflection, as in a left-handed world. */
    bool affine_pose;

    enum camera_pixels pixels;
};

/* These build a camera from the forms in which calibrations come. Matrices are row-major. */

bool camera_is_side(double side);
MUST_CHECK int camera_set_size(struct camera *camera, double width, double height);

/* OpenCV's K. */
MUST_CHECK int camera_set_matrix(struct camera *camera, const double matrix[9]);

/* Square pixels around the centre of the image, whose size is set already or else left open. */
MUST_CHECK int camera_set_fov(struct camera *camera, double horizontal_radians);

/* Takes the frames' size, whatever it is, for a camera whose principal point is set. */
void camera_leave_size_open(struct camera *camera);

/* Coefficients in OpenCV's order. */
MUST_CHECK int camera_set_distortion(struct camera *camera, const double *values, size_t count,
                                     bool fisheye);

/* The reverse, for a camera that is complete. Returns their number. */
size_t camera_get_distortion(const struct camera *camera, double values[CAMERA_MOST_COEFFICIENTS]);

/* x_camera = rotation * x_world + translation, with z forward and y down. */
void camera_set_extrinsics(struct camera *camera, const double rotation[9],
                           const double translation[3]);

/* `to_world` takes the camera's axes to the world's. The camera looks along -z, with y up. */
void camera_set_placement(struct camera *camera, const double to_world[9], struct vector position);

/* K [R|t], of any scale and sign. A size that is not set already is left open. */
MUST_CHECK int camera_set_projection(struct camera *camera, const double matrix[12]);

/* Checks a camera that has been built, and calls lens_complete. */
MUST_CHECK int camera_complete(struct camera *camera);

struct vector camera_position(const struct camera *camera);

/* Its x, y or z, in the world. */
struct vector camera_axis(const struct camera *camera, unsigned axis);

/* Whether a point lies within the image. Its pixel is NaN if it has none. */
bool camera_project(const struct camera *camera, struct vector point, double pixel[2]);

/* The unit vector in the world along which a pixel looks. False if the pixel cannot be
 * undistorted. */
bool camera_ray(const struct camera *camera, const double pixel[2], struct vector *direction);

/* Whether any of its timing is not 0. */
bool camera_has_clock(const struct camera *camera);

/* The rig's time for a pixel of the frame that the camera took at its own `time`. */
static inline double camera_rig_time(const struct camera *camera, double time,
                                     const double pixel[2])
{
    const struct camera_timing *timing = &camera->timing;

    return timing->offset + (1 + timing->drift) * time +
           timing->readout[0] * ((pixel[0] + 0.5) / (double)camera->width - 0.5) +
           timing->readout[1] * ((pixel[1] + 0.5) / (double)camera->height - 0.5);
}

/* The values of tsr(5)'s `orientation`. */
enum {
    ORIENTATION_REVERSES_X,
    ORIENTATION_REVERSES_Y,
    ORIENTATION_TRANSPOSES,
    ORIENTATION_OF_VIDEO,
    ORIENTATION_VALUES
};

/* An image, and where it lay in the frame that it was cut or scaled from: tsr(5)'s `view`. */
struct framing {
    size_t width;
    size_t height;
    double whole[2];
    double corner[2];
    double step[2];
    int64_t orientation[ORIENTATION_VALUES]; /* how that frame was made upright; else all zero */
};

/* Rewrites a camera, with its timing, to describe such images. Their whole frame must be a uniform
 * rescale of the calibrated size, or else within 1% of it. `doubt` becomes empty, or says why the
 * camera may not suit them: the caller warns of that, once. */
MUST_CHECK int camera_fit(struct camera *camera, const struct framing *framing,
                          struct phrase *doubt);

#endif
