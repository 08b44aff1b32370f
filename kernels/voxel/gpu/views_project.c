#define KERNEL_USES_I64
#define REAL_IS_F32
#include "kernels/voxel/gpu/views_box.h"

/* Along one axis, each end of the exact footprint lies between those of these two. */
STRUCT(views_bounds)
{
    interval outer;
    interval inner;
};

FUNCTION views_bounds views_bounds_of(interval a, interval b, float error)
{
    views_bounds bounds;

    bounds.outer = interval_of(real_min(a.low, b.low) - error, real_max(a.high, b.high) + error);
    bounds.inner = interval_of(real_max(a.low, b.low) + error, real_min(a.high, b.high) - error);
    return bounds;
}

/* As views_side_of, or 2 if that is in doubt. */
FUNCTION int views_certain_side(views_bounds bounds, uint pixels)
{
    int least = views_side_of(bounds.outer.low, bounds.inner.high, pixels);

    return least == views_side_of(bounds.inner.low, bounds.outer.high, pixels) ? least : 2;
}

/* An area is certain if the voxel has it both when it grows and when it shrinks by its error. */
FUNCTION areas_box views_certain_area(TYPE(lens) lens, TYPE(pose) pose, areas_image image,
                                      views_box box, float slack)
{
    areas_box in_doubt = areas_box_of(VIEWS_IN_DOUBT, 0U, 0U, 0U);

    if (box.error > 0.25F)
        return in_doubt;

    views_footprint shrunk = views_footprint_of(lens, pose, views_grown(box.faces, -box.error));
    if (!shrunk.is_valid)
        return views_out_of_view();

    views_footprint grown = views_footprint_of(lens, pose, views_grown(box.faces, box.error));
    if (!grown.is_valid || !float_is_finite(grown.radial_error))
        return in_doubt;

    float error = views_pixel_error(lens, grown.x, grown.y, grown.radial_error, slack);
    views_bounds x = views_bounds_of(grown.x, shrunk.x, error);
    views_bounds y = views_bounds_of(grown.y, shrunk.y, error);
    int across = views_certain_side(x, image.width);
    int down = views_certain_side(y, image.height);
    if (across == 2 || down == 2)
        return in_doubt;
    if (across != 0 || down != 0)
        return views_out_of_view();

    areas_box most = views_touched(image, x.outer, y.outer, slack);
    areas_box least = views_touched(image, x.inner, y.inner, slack);
    if (most.left != least.left || most.top != least.top || most.right != least.right ||
        most.bottom != least.bottom)
        return in_doubt;
    return most;
}

KERNEL(views_project, views_ask_arguments)
{
    region sights = REGION(VIEWS_SIGHT_REGION);
    uint view = index / arguments.count;
    uint record = view * SIGHT_WORDS;
    quad voxel = views_part(REGION(VIEWS_CELL_REGION), arguments.first + index % arguments.count,
                            VIEWS_LEAF_SIDE, 1U);
    areas_box area = views_out_of_view();

    if (views_in_tile(arguments.tile, voxel))
        area = views_certain_area(
            lens_load(sights, record), pose_load(sights, record), areas_image_of(sights, view),
            views_box_of(sights, record, arguments.tile, voxel, 1U), arguments.slack);
    if (area.left == VIEWS_IN_DOUBT) {
        area.top = atomic_add(REGION(VIEWS_DOUBT_REGION), 0U, 1U);
        voxel.x += arguments.tile.low[0];
        voxel.y += arguments.tile.low[1];
        voxel.z += arguments.tile.low[2];
        voxel.w = view;
        store_quad(REGION(VIEWS_DOUBT_REGION), 1U + area.top, voxel);
    }
    store_area(REGION(VIEWS_AREA_REGION), index, area);
}
