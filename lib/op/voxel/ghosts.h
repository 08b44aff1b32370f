/* Tells objects from their ghosts, by the sightings that a grid carries.
 *
 * A ghost lies where lines of sight to different objects cross. So regions are taken in turn, those
 * that most cameras agree on first, and each claims the patches that it lies in front of. One that
 * finds fewer than two left for it is explained by the others, or by noise. */
#ifndef OP_GHOSTS_H
#define OP_GHOSTS_H

#include "op/voxel/regions.h"

/* Takes the ghosts out of `regions`, and moves the centres of the rest to where their lines of
 * sight meet. The order stays. `tag` is the grid's `sightings`. */
MUST_CHECK int ghosts_remove(struct buffer *regions, const struct voxel_grid *grid,
                             const struct tag *tag);

#endif
