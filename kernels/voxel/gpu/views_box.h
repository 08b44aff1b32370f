/* Cells as boxes in f32, and the rounding errors of their pixels. For kernels that define
 * REAL_IS_F32 and KERNEL_USES_I64. */
#ifndef KERNELS_VOXEL_GPU_VIEWS_BOX_H
#define KERNELS_VOXEL_GPU_VIEWS_BOX_H

#include "kernels/voxel/gpu/lens_load.h"
#include "kernels/voxel/gpu/views_footprint.h"

/* The relative error of a stage: at most six roundings, and a division that may be off by five. */
#define VIEWS_ROUNDING (16.0F * FLOAT_ROUNDING)

/* A box for a view's pose. The normalised coordinates that are computed for any of its points are
 * the exact ones of a point no further than `error` from it along each axis. */
STRUCT(views_box)
{
    lens_box faces;
    float error;
};

FUNCTION float views_from_anchor(uint index, uint anchor)
{
    return index >= anchor ? to_float(index - anchor) : -to_float(anchor - index);
}

/* The part of a cell that is in the tile. `record` is the view's. */
FUNCTION interval views_faces(region sights, uint record, sparse_tile tile, uint axis, uint first,
                              uint side)
{
    uint anchor = load_word(sights, record + VIEWS_ANCHOR + axis);

    return interval_of(
        views_from_anchor(tile.low[axis] + first, anchor),
        views_from_anchor(tile.low[axis] + uint_min(first + side, tile.sides[axis]), anchor));
}

FUNCTION float views_magnitude(interval values, float origin)
{
    return real_max(origin - values.low, values.high - origin);
}

FUNCTION views_box views_box_of(region sights, uint record, sparse_tile tile, quad cell, uint side)
{
    interval x = views_faces(sights, record, tile, 0U, cell.x, side);
    interval y = views_faces(sights, record, tile, 1U, cell.y, side);
    interval z = views_faces(sights, record, tile, 2U, cell.z, side);
    float terms = views_magnitude(x, 0.0F) + views_magnitude(y, 0.0F) + views_magnitude(z, 0.0F);
    views_box box;

    for (uint axis = 0U; axis < 3U; axis++)
        terms += float_abs(load_float(sights, record + SIGHT_TRANSLATION + axis));
    box.faces.low = real3_of(x.low, y.low, z.low);
    box.faces.high = real3_of(x.high, y.high, z.high);
    box.error = VIEWS_ROUNDING * terms + load_float(sights, record + VIEWS_POSE_ERROR);
    return box;
}

FUNCTION lens_box views_grown(lens_box box, float by)
{
    box.low = real3_of(box.low.x - by, box.low.y - by, box.low.z - by);
    box.high = real3_of(box.high.x + by, box.high.y + by, box.high.z + by);
    return box;
}

/* What pixels within these bounds may be off by, through the lens and the addition of the slack. */
FUNCTION float views_pixel_error(TYPE(lens) lens, interval x, interval y, float radial_error,
                                 float slack)
{
    float offset = real_max(views_magnitude(x, lens.center[0]), views_magnitude(y, lens.center[1]));
    float center = real_max(float_abs(lens.center[0]), float_abs(lens.center[1]));

    return offset * (VIEWS_ROUNDING + radial_error) +
           4.0F * FLOAT_ROUNDING * (center + slack + 2.0F);
}

FUNCTION interval views_widened(interval values, float by)
{
    return interval_of(values.low - by, values.high + by);
}

#endif
