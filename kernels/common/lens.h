/* Projection on the processor. kernels/common/gpu/lens_model.h describes the camera models. */
#ifndef KERNELS_COMMON_LENS_H
#define KERNELS_COMMON_LENS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/cpu.h"
#include "kernels/common/gpu/lens_model.h"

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
    double pixel[2][LENS_BATCH]; /* NaN for a point behind the camera or beyond lens.reach */
};

/* Sets the derived members, once the coefficients are set. The polynomials of real lenses fold
 * back, and would put points from far outside the image into it. The valid radius ends where the
 * lens first does so, before the horizon of a tilted sensor, or at a ray 87 degrees off the axis.
 */
void lens_complete(struct lens *lens);

/* Every ISA gives the same bits. */
void lens_project(enum isa isa, const struct lens *lens, const struct pose *pose,
                  struct lens_batch *batch, size_t count);

/* The normalised point that projects to a pixel. If there is none, returns false and gives a point
 * on the edge of the valid radius. */
bool lens_unproject(const struct lens *lens, const double pixel[2], double point[2]);

/* The same in place and many times as fast, for up to LENS_BATCH pixels. Both coordinates become
 * NaN for a pixel that cannot be undistorted. No result depends on the other pixels. */
void lens_unproject_batch(const struct lens *lens, double *x, double *y, size_t count);

/* How many of the points of a box have a pixel. The first and the last are certain. */
enum placing {
    PLACES_NONE,
    PLACES_SOME,
    PLACES_ALL
};

/* Encloses every pixel that lens_project gives for a point of the box, even if the box crosses the
 * camera's plane or the edge of the valid radius. */
enum placing lens_enclose(const struct lens *lens, const struct pose *pose, const double low[3],
                          const double high[3], struct rectangle *pixels);

#endif
