/* The objects of a grid, by its regions and the sightings that it carries.
 *
 * A compact object is a match of patches, however coarse the voxels are. A region is an object if
 * the patches that it lies in are left over, as those of a body with parts are. */
#ifndef OP_OBJECTS_H
#define OP_OBJECTS_H

#include "op/peaks/regions.h"
#include "op/sighting/matching.h"

struct object {
    struct vector position;
    double score;
    double voxels;
    size_t rank; /* among those of one score */

    /* Its sightings, in the links of the matching. */
    size_t first_link;
    size_t link_count;
};

/* All zero is ready for use. */
struct objects {
    struct buffer found;     /* the highest score first */
    struct buffer sightings; /* set by the caller; without any, each region is an object */
    struct matching matching;
};

MUST_CHECK int objects_find(struct objects *objects, const struct spans *voxels,
                            const struct voxel_grid *grid, const struct buffer *regions);
void objects_free(struct objects *objects);

#endif
