/* The kernels of voxels by views.
 *
 * A cell is a cube of voxels, held as a quad with its first voxel, from the tile's low corner. A
 * list of cells begins with a quad that counts them. The cells that survive to the end are leaves,
 * and their voxels are the candidates, which are numbered leaf by leaf.
 *
 * The geometry is in f32, with bounds on its error. Where those leave the pixels of a candidate's
 * footprint in doubt, it is projected again in f64, by views_settle or else by the host. */
#ifndef KERNELS_VOXEL_GPU_VIEWS_H
#define KERNELS_VOXEL_GPU_VIEWS_H

#include "kernels/voxel/gpu/areas.h"
#include "kernels/voxel/gpu/sparse.h"

#define VIEWS_LEAF_SIDE 2U

/* In a view's record. Its pose takes coordinates in voxels from the anchor, which is the corner of
 * a voxel nearest to the camera. So floats lose nothing to the size of the world or of the grid. */
#define VIEWS_ANCHOR (AREAS_TABLES + 2U)
#define VIEWS_POSE_ERROR (VIEWS_ANCHOR + 3U) /* a float, in voxels: what doubles may be off by */

/* The pose error of a camera whose numbers are too large for the formulas in f32. */
#define VIEWS_UNBOUNDED 1e9F

/* After the cameras in doubles comes a record of the problem. */
#define VIEWS_ORIGIN 0U
#define VIEWS_VOXEL 3U
#define VIEWS_SLACK 4U

/* In place of the bits of an evidence, or of an area's `left`. */
#define VIEWS_OUT_OF_VIEW 0xffffffffU

/* In place of an area's `left`. Its `top` is then its position in the list of doubts. */
#define VIEWS_IN_DOUBT 0xfffffffeU

/* The regions of views_cull, views_project, views_settle and views_ask. */
#define VIEWS_SIGHT_REGION 0
#define VIEWS_MAP_REGION 1
#define VIEWS_TABLE_REGION 2
#define VIEWS_CELL_REGION 3
#define VIEWS_OUTPUT_REGION 4
#define VIEWS_AREA_REGION 5
#define VIEWS_DOUBT_REGION 6
#define VIEWS_CARRY_REGION 7
#define VIEWS_CAMERA_REGION 7 /* in doubles, for views_settle, which has no carry */

STRUCT(views_quorum)
{
    uint views;
    uint least;
    uint at_least_half;
};

/* Cuts each cell into parts cubed, with a thread for each, and lists those that may be lit. It
 * counts also those that find no room. */
STRUCT(views_cull_arguments)
{
    sparse_tile tile;
    views_quorum quorum;
    areas_load load; /* all tables or none */
    uint parts;
    uint side; /* of a part */
    uint room;
    float slack;
};

/* The first three of these have a thread for each view and candidate, view by view.
 *
 * views_project writes their areas. It lists those in doubt as cells, from the grid's low corner
 * and with the view as their last word.
 *
 * views_settle replaces each of those cells with its area.
 *
 * views_ask writes their evidence. It runs once for each load. A view that two loads share carries
 * its sums over, in two words.
 *
 * views_agree has a thread for each candidate. Regions: the evidence, and the values of all the
 * tile's candidates. */
STRUCT(views_ask_arguments)
{
    sparse_tile tile;
    views_quorum quorum;
    areas_load load;
    uint first; /* candidate */
    uint count;
    uint carry_in; /* which half of that region to read; the other is written */
    float slack;
};

/* views_place is a pass over the tile, which is its argument, by a thread for each candidate. */
#define VIEWS_LEAF_REGION 4
#define VIEWS_VALUE_REGION 5

/* K, for a voxel that so many cameras have in view. */
FUNCTION uint views_needed(views_quorum quorum, uint in_view)
{
    return uint_max(quorum.least, quorum.at_least_half != 0U ? (in_view + 1U) / 2U : 0U);
}

/* Part `index` of a list's cells, each of which is cut into parts cubed. */
FUNCTION quad views_part(region cells, uint index, uint parts, uint side)
{
    quad part = load_quad(cells, 1U + index / (parts * parts * parts));

    part.x += index / (parts * parts) % parts * side;
    part.y += index / parts % parts * side;
    part.z += index % parts * side;
    return part;
}

FUNCTION bool views_in_tile(sparse_tile tile, quad cell)
{
    return cell.x < tile.sides[0] && cell.y < tile.sides[1] && cell.z < tile.sides[2];
}

#endif
