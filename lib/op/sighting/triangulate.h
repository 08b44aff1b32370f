/* Where lines of sight meet. */
#ifndef OP_TRIANGULATE_H
#define OP_TRIANGULATE_H

#include "op/sighting/sighting.h"

/* One sighting of each of some cameras. */
struct bundle {
    size_t count;
    const struct sighting *sightings[RIG_MAX_CAMERAS];
};

/* The angle by which a line of sight misses a point, as a chord of the unit sphere. */
double triangulate_miss(const struct sighting *sighting, struct vector point);

/* The greatest such miss of a line of sight to an object at that point. */
double triangulate_tolerance(const struct sighting *sighting);

/* Moves a guess to the point nearest all lines. A line that misses it by more than its tolerance is
 * taken out of the bundle, and the others keep their order. False, with the guess as it was, if
 * fewer than two meet. */
bool triangulate(struct bundle *bundle, struct vector *point);

#endif
