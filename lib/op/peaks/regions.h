/* The distinct objects of a grid. One is the 26-connected voxels around a peak that are above half
 * of it, unless they join up with a higher peak. */
#ifndef OP_REGIONS_H
#define OP_REGIONS_H

#include "stream/grid.h"
#include "stream/spans.h"

struct region {
    struct vector center; /* weighted by value, in world units */
    struct vector summit; /* the centre of its peak voxel */
    double peak;
    double voxels;
};

/* Scratch memory. All zero is ready for use. */
struct region_work {
    struct buffer seeds;
    struct buffer marks;
    struct buffer segments;
};

struct region_limits {
    double least_peak;
    size_t most;
};

/* Replaces `regions` with those of a grid, the highest peak first. */
MUST_CHECK int regions_find(const struct spans *voxels, const struct voxel_grid *grid,
                            struct region_limits limits, struct region_work *work,
                            struct buffer *regions);

void region_work_free(struct region_work *work);

#endif
