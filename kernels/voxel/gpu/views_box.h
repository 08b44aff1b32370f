/* Cells in the world, and their corners as a camera sees them. */
#ifndef KERNELS_VOXEL_GPU_VIEWS_BOX_H
#define KERNELS_VOXEL_GPU_VIEWS_BOX_H

#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/views.h"

STRUCT(views_box)
{
    real3 low;
    real3 high;
};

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
FUNCTION views_box views_box_of(region sights, uint problem, sparse_tile tile, quad cell, uint side)
{
    views_box box;

    box.low = views_point(sights, problem, tile, cell.x, cell.y, cell.z);
    box.high = views_point(sights, problem, tile, cell.x + side, cell.y + side, cell.z + side);
    return box;
}

STRUCT(views_pose)
{
    real3 right;
    real3 down;
    real3 ahead;
    real3 translation;
};

FUNCTION views_pose views_pose_of(region sights, uint view)
{
    uint record = view * SIGHT_DOUBLES;
    views_pose pose;

    pose.right = load_real3(sights, record + VIEWS_ROTATION);
    pose.down = load_real3(sights, record + VIEWS_ROTATION + 3U);
    pose.ahead = load_real3(sights, record + VIEWS_ROTATION + 6U);
    pose.translation = load_real3(sights, record + VIEWS_TRANSLATION);
    return pose;
}

FUNCTION double views_along(real3 axis, double translation, real3 at)
{
    UNFUSED double along = axis.x * at.x + axis.y * at.y + axis.z * at.z + translation;
    return along;
}

/* In the camera's frame. */
FUNCTION real3 views_corner(views_pose pose, views_box box, uint corner)
{
    real3 at = real3_of((corner & 1U) != 0U ? box.high.x : box.low.x,
                        (corner & 2U) != 0U ? box.high.y : box.low.y,
                        (corner & 4U) != 0U ? box.high.z : box.low.z);

    return real3_of(views_along(pose.right, pose.translation.x, at),
                    views_along(pose.down, pose.translation.y, at),
                    views_along(pose.ahead, pose.translation.z, at));
}

#endif
