/* The lit voxels of a tile of a grid, as bitsets. lib/op/voxel/sparse_grid.h says how a method
 * fills them. */
#ifndef KERNELS_VOXEL_GPU_SPARSE_H
#define KERNELS_VOXEL_GPU_SPARSE_H

#include "kernels/voxel/gpu/marks.h"

/* The passes, of which the first may be left out. */
#define SPARSE_SEGMENTS 0U /* marks the blocks of voxels that hold a lit one */
#define SPARSE_VOXELS 1U   /* marks lit voxels among those blocks, and the leaves they are in */
#define SPARSE_VALUES 2U   /* gives each its value, at its rank */

/* A pass's first regions are those three sets and the values. The rest are the method's. */
#define SPARSE_SEGMENT_REGION 0
#define SPARSE_VOXEL_REGION 1
#define SPARSE_LEAF_REGION 2
#define SPARSE_VALUE_REGION 3

/* A box of voxels that are consecutive in C order. */
STRUCT(sparse_tile)
{
    uint low[3];
    uint sides[3];
    uint segment_bits; /* a block has 2 to this many voxels; with 0, all count as one */
    uint pass;
};

/* For sparse_list, which has a thread for each leaf of a ranked set. At the rank of each marked
 * item it puts its number, and on request that leaf of a second set. Regions: the set, the list,
 * and the second set. */
STRUCT(sparse_list_arguments)
{
    uint wants_leaves;
};

#endif
