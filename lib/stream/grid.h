/* Records as voxel grids: [X,Y,Z], with the tags `origin` and `voxel` of tsr(5). */
#ifndef STREAM_GRID_H
#define STREAM_GRID_H

#include "base/vector.h"
#include "stream/record.h"

struct voxel_grid {
    uint64_t counts[3];
    struct vector origin; /* the low corner */
    double voxel;
};

/* Where along an axis the low face of a voxel lies. Its centre is at index + 0.5. */
static inline double grid_coordinate(const struct voxel_grid *grid, unsigned axis, double index)
{
    return grid->origin.at[axis] + index * grid->voxel;
}

/* Whether a point is in the grid, or within a voxel of it. */
static inline bool grid_is_near(const struct voxel_grid *grid, struct vector point)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (!(point.at[axis] >= grid_coordinate(grid, axis, -1) &&
              point.at[axis] <= grid_coordinate(grid, axis, (double)grid->counts[axis] + 1)))
            return false;
    }
    return true;
}

/* Reads a record as a grid, or says why it is none. Without tags, a voxel has side 1 and the low
 * corner is the world's origin. The record must not be open. */
MUST_CHECK int grid_from_record(const struct record *record, struct voxel_grid *grid);

/* Sets the shape, and the tags axes, origin and voxel. */
MUST_CHECK int grid_to_record(const struct voxel_grid *grid, struct record *record);

/* Makes the origin, if there is one, that of a part which begins after so many rows. */
MUST_CHECK int grid_skip_rows(struct tags *tags, uint64_t rows);

#endif
