/* What a pass over a sparse tile does at a lit voxel. For kernels that define KERNEL_USES_I64. */
#ifndef KERNELS_VOXEL_GPU_SPARSE_VISIT_H
#define KERNELS_VOXEL_GPU_SPARSE_VISIT_H

#include "kernels/voxel/gpu/sparse.h"

/* From the tile's low corner. */
FUNCTION wide sparse_offset(sparse_tile tile, uint x, uint y, uint z)
{
    return (to_wide(x) * to_wide(tile.sides[1]) + to_wide(y)) * to_wide(tile.sides[2]) + to_wide(z);
}

/* A voxel's number among those of the marked blocks. */
FUNCTION uint sparse_item(sparse_tile tile, region blocks, wide offset)
{
    uint bits = tile.segment_bits;
    uint within = to_uint(offset);

    if (bits == 0U)
        return within;
    return marks_before(blocks, to_uint(offset >> bits)) << bits | (within & ((1U << bits) - 1U));
}

/* For the first two passes. Most voxels are met many times, and a load costs less than an
 * atomic. */
FUNCTION void sparse_mark(sparse_tile tile, region blocks, region voxels, region leaves,
                          wide offset)
{
    if (tile.pass == SPARSE_SEGMENTS) {
        uint block = to_uint(offset >> tile.segment_bits);

        if (!marks_has(blocks, block))
            marks_set(blocks, block);
        return;
    }

    uint item = sparse_item(tile, blocks, offset);
    uint leaf = item / MARKS_A_LEAF;
    if (!marks_has(voxels, item) &&
        marks_set_in_leaf(voxels, leaf, 1U << item % MARKS_A_LEAF) == 0U)
        marks_set(leaves, leaf);
}

/* For the last. */
FUNCTION uint sparse_rank(sparse_tile tile, region blocks, region voxels, wide offset)
{
    return marks_before(voxels, sparse_item(tile, blocks, offset));
}

#endif
