/* The voxel size that one frame can afford.
 *
 * The lit voxels of a body grow as the cube of the resolution, and tell nothing more about where it
 * is. So their number is estimated for each size, by descending an octree with a sample of its
 * cells. The result depends on the frame alone, and not on the backend. */
#ifndef OP_VOXEL_CHOICE_H
#define OP_VOXEL_CHOICE_H

#include "op/voxel/job.h"

/* Gives the grid's own voxel size, or a larger one at which few enough voxels are lit. Only the
 * views and K of the job are used. `scratch` is kept between calls. */
MUST_CHECK int voxel_choose(const struct voxel_grid *grid, double slack,
                            const struct voxel_job *job, struct buffer *scratch, double *voxel);

#endif
