/* Patches of motion, as lines of sight into the world.
 *
 * A grid shows where cameras agree, but not that two lit places draw on the same patch, as an
 * object and its ghost do. So each grid carries its cameras' patches, in the tag `sightings`. */
#ifndef OP_SIGHTING_H
#define OP_SIGHTING_H

#include "op/sighting/patches.h"
#include "op/voxel/job.h"

/* Just as the tag holds it. Angles are in radians. */
struct sighting {
    double camera; /* a number; those of one camera follow one another, the heaviest first */
    struct vector origin;
    struct vector direction; /* of unit length, to the patch's centre */
    double radius;           /* from there to its farthest pixel */
    double margin;           /* for the error of calibration: the slack and one pixel */
    double certainty;        /* from 0 to 1, that it is not noise */
};

/* A patch of more than this radius is of a body with parts, or of several. Its centre is not the
 * same point for cameras that see it from different sides. */
#define SIGHTING_BODY_RADIUS 0.12

/* From this certainty on, a patch is taken to be real. */
#define SIGHTING_CERTAIN 0.995

/* Appends the sightings of an image's patches, with the margin for a slack of 0. `noise` is the
 * image's tag, or 0. */
MUST_CHECK int sightings_append(struct buffer *sightings, const struct camera *camera,
                                size_t number, const struct patches *patches, double noise);

/* Changes margins that are for one slack to those for another. */
void sightings_change_slack(struct buffer *sightings, double from, double to);

/* Replaces `sightings` with a checked copy of the tag. */
MUST_CHECK int sightings_read(struct buffer *sightings, const struct tag *tag);

#endif
