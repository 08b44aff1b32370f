/* Patches of motion, as lines of sight into the world.
 *
 * A grid shows where cameras agree, but not that two lit places draw on the same patch, as an
 * object and its ghost do. So each grid carries its cameras' patches, in the tag `sightings`. */
#ifndef OP_SIGHTING_H
#define OP_SIGHTING_H

#include "op/voxel/job.h"
#include "op/voxel/patches.h"

/* Just as the tag holds it. Angles are in radians. */
struct sighting {
    double camera; /* a number; those of one camera follow one another */
    struct vector origin;
    struct vector direction; /* of unit length, to the patch's centre */
    double radius;           /* from there to its farthest pixel */
    double margin;           /* for the error of calibration */
    double certainty;        /* from 0 to 1, that it is not noise */
};

struct sighting_options {
    size_t camera;
    double slack;
    double noise; /* the image's tag, or 0 */
};

/* Appends the sightings of one image. `work` is scratch memory. */
MUST_CHECK int sightings_find(const struct view *view, struct sighting_options options,
                              struct patches *work, struct buffer *sightings);

#endif
