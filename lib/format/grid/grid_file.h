/* What the writers of voxel grids share. */
#ifndef FORMAT_GRID_FILE_H
#define FORMAT_GRID_FILE_H

#include "format/format.h"
#include "stream/grid.h"

/* As grid_from_record, but also for an open record, whose first count is then 0. It refuses a
 * sparse grid that would fill a disk if every voxel were written. */
MUST_CHECK int grid_file_require_storable(const struct record *record, const char *format,
                                          struct voxel_grid *grid);

/* Writes a piece in memory. If the types differ, `to` has at most 4 bytes. */
MUST_CHECK int grid_file_write(struct output *output, enum dtype to, const struct piece *piece,
                               enum dtype from);

#endif
