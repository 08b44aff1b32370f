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

struct grid_choice {
    struct box box; /* the region, which the grid may exceed by less than a voxel */
    struct voxel_grid grid;

    /* For a default region: bodies are within `range` of the cameras' middle. Otherwise 0. */
    struct vector middle;
    double range;
    struct box core; /* what half of the cameras see, if that is more than must agree; or empty */
};

/* The default region is what `views` cameras share, and the default voxel suits small objects.
 * Warns of each camera that cannot see the grid, and fails if fewer than `needed` can. */
MUST_CHECK int grid_choose(const struct grid_request *request, const struct rig *rig, size_t views,
                           size_t needed, struct grid_choice *choice);

/* The part of a default region that is near the rig, or that reaches far enough to hold `objects`.
 * Farther off, lines of sight that pass near one another light many voxels and locate nothing.
 * If those are all that moves, and lie in the core, it is just the core. */
struct grid_choice grid_near_part(const struct grid_choice *choice, struct box objects,
                                  bool is_all);

/* The same region, in voxels that are no smaller. */
struct voxel_grid grid_with_voxel(const struct grid_choice *choice, double voxel);

/* Appends the options that give this grid. */
MUST_CHECK int grid_print_options(struct buffer *text, const struct grid_choice *choice,
                                  double voxel);

#endif
