/* Cells as boxes in the world, and the cameras' poses. */
#ifndef KERNELS_VOXEL_GPU_VIEWS_BOX_H
#define KERNELS_VOXEL_GPU_VIEWS_BOX_H

#include "kernels/common/gpu/lens_enclose.h"
#include "kernels/voxel/gpu/views.h"

/* `problem` is where that record begins. */
FUNCTION double views_face(region sights, uint problem, uint axis, uint index)
{
    UNFUSED double face = load_double(sights, problem + VIEWS_ORIGIN + axis) +
                          to_double(index) * load_double(sights, problem + VIEWS_VOXEL);
    return face;
}

FUNCTION real3 views_point(region sights, uint problem, sparse_tile tile, uint x, uint y, uint z)
{
    return real3_of(views_face(sights, problem, 0U, tile.low[0] + uint_min(x, tile.sides[0])),
                    views_face(sights, problem, 1U, tile.low[1] + uint_min(y, tile.sides[1])),
                    views_face(sights, problem, 2U, tile.low[2] + uint_min(z, tile.sides[2])));
}

/* The part of a cell that is in the tile. */
FUNCTION lens_box views_box_of(region sights, uint problem, sparse_tile tile, quad cell, uint side)
{
    lens_box box;

    box.low = views_point(sights, problem, tile, cell.x, cell.y, cell.z);
    box.high = views_point(sights, problem, tile, cell.x + side, cell.y + side, cell.z + side);
    return box;
}

FUNCTION TYPE(pose) views_pose_of(region sights, uint view)
{
    uint record = view * SIGHT_DOUBLES;
    TYPE(pose) loaded;

    for (uint row = 0U; row < 3U; row++) {
        for (uint column = 0U; column < 3U; column++)
            loaded.rotation[row][column] =
                load_double(sights, record + VIEWS_ROTATION + 3U * row + column);
        loaded.translation[row] = load_double(sights, record + VIEWS_TRANSLATION + row);
    }
    return loaded;
}

#endif
