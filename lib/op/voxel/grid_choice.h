/* Which grid to fill, from the options and what the rig sees. */
#ifndef OP_GRID_CHOICE_H
#define OP_GRID_CHOICE_H

#include "camera/coverage.h"
#include "stream/grid.h"

/* All zero leaves everything to be chosen. */
struct grid_request {
    double voxel;
    bool has_box;
    struct box box;
    uint64_t side; /* of a cube, in voxels, around `center` */
    bool has_center;
    struct vector center;
};

/* Fails, as a usage error, if the parts do not go together. */
MUST_CHECK int grid_request_check(const struct grid_request *request);

/* The default region is what `views` cameras share. Each automatic choice is reported to `note`.
 * Warns of each camera that cannot see the grid, and fails if fewer than `needed` can. */
MUST_CHECK int grid_choose(const struct grid_request *request, const struct rig *rig, size_t views,
                           size_t needed, void (*note)(const char *text), struct voxel_grid *grid);

#endif
