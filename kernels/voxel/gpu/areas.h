/* Summed-area tables of sparse images, in the whole units of lib/op/views/area_sums.h.
 *
 * An image is cut into tiles. Its map has a quad for each corner of those: the sum of all tiles
 * above and left of it (x, y), and for the tile below and right of it (z) either 0 or one more than
 * the position of its table. Only tiles that hold anything have a table, where entry [y][x] is the
 * sum of the pixels up to and with that one. */
#ifndef KERNELS_VOXEL_GPU_AREAS_H
#define KERNELS_VOXEL_GPU_AREAS_H

#include "kernels/voxel/gpu/sight.h"

#define AREAS_SIDE 32U
#define AREAS_TABLE_WORDS (AREAS_SIDE * AREAS_SIDE)

/* In a view's record. The job's maps lie end to end, and its tables are numbered likewise. */
#define AREAS_WIDTH SIGHT_REALS
#define AREAS_HEIGHT (AREAS_WIDTH + 1U)
#define AREAS_UNIT_EXPONENT (AREAS_WIDTH + 2U)
#define AREAS_MAP (AREAS_WIDTH + 3U)
#define AREAS_TABLES (AREAS_WIDTH + 4U) /* its first, and then its end */

/* The tables that are on the device. */
STRUCT(areas_load)
{
    uint first;
    uint end;
};

/* Puts pixels in their tables. Regions: the pixels, the maps, and tables that are all zero. */
STRUCT(areas_place_arguments)
{
    sight_pixels pixels;
    areas_load load; /* among the image's own */
    uint map;
    uint stride;
    int unit_exponent;
};

/* Sums the tables in its region along their rows, with a thread for each; or down their columns,
 * with a thread for every four. */
STRUCT(areas_integrate_arguments)
{
    uint down;
};

#endif
