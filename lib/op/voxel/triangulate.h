/* Where lines of sight meet. */
#ifndef OP_TRIANGULATE_H
#define OP_TRIANGULATE_H

#include "op/voxel/sighting.h"

/* One sighting of each of some cameras. */
struct bundle {
    size_t count;
    const struct sighting *sightings[RIG_MAX_CAMERAS];
};

/* By how much a line of sight misses a point, as a multiple of what may be expected of it.
 * `blur` is how closely, in world units, it need pass. */
double triangulate_miss(const struct sighting *sighting, struct vector point, double blur);

/* Moves a guess to the point nearest all lines. A line that misses it badly, as that to two objects
 * in one patch does, is taken out of the bundle. False, with the guess as it was, if fewer than two
 * meet. */
bool triangulate(struct bundle *bundle, double blur, struct vector *point);

#endif
