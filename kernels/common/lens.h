/* From the world to pixels, by OpenCV's camera models.
 *
 * A point (X,Y,Z) in the camera's frame has the normalised place (X/Z, Y/Z). The lens moves that,
 * and the focal lengths take it to pixels, whose centres lie on integers. */
#ifndef KERNELS_COMMON_LENS_H
#define KERNELS_COMMON_LENS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/cpu.h"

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

    /* The normalised radius up to which the model holds: see lens_find_reach. */
    double reach;
};

/* From `low` to `high` along x and y. */
struct rectangle {
    double low[2];
    double high[2];
};

/* Up to this many points are projected at a time. */
enum {
    LENS_BATCH = 128
};

struct lens_batch {
    double world[3][LENS_BATCH];
    double pixel[2][LENS_BATCH]; /* NaN for a point behind the camera or beyond the lens's reach */
};

/* False for a pinhole without distortion. */
bool lens_bends(const struct lens *lens);

/* Real polynomials fold back, and would put points from far outside the picture into it. This is
 * the radius at which the lens first does so, or that of a ray 87 degrees off the axis. */
double lens_find_reach(const struct lens *lens);

/* Every ISA gives the same bits. */
void lens_project(enum isa isa, const struct lens *lens, const struct pose *pose,
                  struct lens_batch *batch, size_t count);

/* The normalised place that lands on a pixel. Where there is none, returns false and gives a place
 * at the edge of the lens's reach. */
bool lens_unproject(const struct lens *lens, const double pixel[2], double place[2]);

/* How many of the points of a box lens_project places. The first and the last are certain. */
enum placing {
    PLACES_NONE,
    PLACES_SOME,
    PLACES_ALL
};

/* Pixels that enclose every point of a box that lens_project would place, even where the box
 * straddles the camera's plane or the edge of its reach. */
enum placing lens_enclose(const struct lens *lens, const struct pose *pose, const double low[3],
                          const double high[3], struct rectangle *pixels);

/* The rest is for the files of this kernel. */

static inline double pose_axis(const struct pose *pose, unsigned axis, double x, double y, double z)
{
    const double *row = pose->rotation[axis];

    return row[0] * x + row[1] * y + row[2] * z + pose->translation[axis];
}

static inline double lens_pinhole_scale(const struct lens *lens, double r2)
{
    const double *k = lens->radial;

    return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]))) /
           (1 + r2 * (k[3] + r2 * (k[4] + r2 * k[5])));
}

/* `scale` is the radial factor at (x,y). */
static inline void lens_to_pixel(const struct lens *lens, double x, double y, double scale,
                                 double *u, double *v)
{
    const double *p = lens->tangential;
    double r2 = x * x + y * y;
    double bent_x = x * scale + 2 * p[0] * x * y + p[1] * (r2 + 2 * x * x);
    double bent_y = y * scale + 2 * p[1] * x * y + p[0] * (r2 + 2 * y * y);

    *u = lens->focal[0] * bent_x + lens->skew * bent_y + lens->center[0];
    *v = lens->focal[1] * bent_y + lens->center[1];
}

/* For a pinhole: does a leading part of the batch, and returns its count. */
size_t lens_project_avx2(const struct lens *lens, const struct pose *pose, struct lens_batch *batch,
                         size_t count);

#endif
