/* A camera's motion at an instant between two of its frames. */
#ifndef OP_MOTION_INTERPOLATE_H
#define OP_MOTION_INTERPOLATE_H

#include "base/assignment.h"
#include "base/nearest.h"
#include "op/motion/blobs.h"
#include "op/motion/motion_image.h"

enum {
    /* The images that go into one result. */
    INTERPOLATE_EARLIER, /* may be missing */
    INTERPOLATE_BEFORE,
    INTERPOLATE_AFTER,
    INTERPOLATE_IMAGES
};

struct timed_image {
    const struct motion_image *image;
    double time; /* from the instant that is wanted, in any unit; ascending */
};

/* In the unit of those times. */
struct interpolation_options {
    enum isa isa;
    double readout[2]; /* as in struct camera_timing */
    double near;       /* the blobs of an image that is closer than this need no counterpart */
};

/* All zero is ready for use. It keeps its memory. */
struct interpolator {
    struct blobs blobs[INTERPOLATE_IMAGES];
    struct buffer centers[INTERPOLATE_IMAGES];
    struct nearest_tree trees[INTERPOLATE_IMAGES];
    struct assignment assignment;
    struct buffer shifts;
    struct buffer pieces;
    struct buffer row;
};

/* Takes the nearer image, with its tags, and moves each of its blobs to where it is at that
 * instant. A blob that the other image has no sign of is left out. */
MUST_CHECK int interpolate_motion(struct interpolator *work,
                                  const struct timed_image images[INTERPOLATE_IMAGES],
                                  const struct interpolation_options *options,
                                  struct motion_image *result);

void interpolator_free(struct interpolator *work);

#endif
