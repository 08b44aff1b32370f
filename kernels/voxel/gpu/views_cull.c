#define KERNEL_USES_I64
#define REAL_IS_F32
#include "kernels/voxel/gpu/views_box.h"

/* Along each side: up to this many tiles, an exact sum costs less than the extra search after a
 * false positive. */
#define VIEWS_FEW_TILES 4U

/* False only if the area is all 0. */
FUNCTION bool views_may_hold(region maps, region tables, areas_load load, areas_image image,
                             areas_box area)
{
    areas_box tiles = areas_tiles_of(area);

    if (areas_is_empty(area) || areas_of_tiles(maps, image, tiles) == to_wide(0))
        return false;
    if (load.end == 0U || tiles.right - tiles.left > VIEWS_FEW_TILES ||
        tiles.bottom - tiles.top > VIEWS_FEW_TILES)
        return true;
    return areas_of_core(maps, image, area) + areas_of_rim(maps, tables, load, image, area) !=
           to_wide(0);
}

FUNCTION bool views_sees_all(areas_image image, lens_enclosure pixels)
{
    return pixels.all_valid && pixels.x.low >= 0.0F && pixels.y.low >= 0.0F &&
           pixels.x.high < to_float(image.width - 1U) &&
           pixels.y.high < to_float(image.height - 1U);
}

FUNCTION lens_enclosure views_enclose(TYPE(lens) lens, TYPE(pose) pose, views_box box, float slack)
{
    lens_enclosure pixels = lens_enclose_box(lens, pose, views_grown(box.faces, box.error));
    float error = views_pixel_error(lens, pixels.x, pixels.y, 0.0F, slack);

    pixels.x = views_widened(pixels.x, error);
    pixels.y = views_widened(pixels.y, error);
    return pixels;
}

/* Whether enough cameras may see motion in a cell. One that floats say nothing of may. */
FUNCTION bool views_may_be_lit(views_cull_arguments arguments, region sights, region maps,
                               region tables, quad cell)
{
    views_quorum quorum = arguments.quorum;
    uint moving = quorum.views;
    uint seeing = 0U;

    for (uint view = 0U; view < quorum.views && moving >= views_needed(quorum, seeing); view++) {
        uint record = view * SIGHT_WORDS;
        views_box box = views_box_of(sights, record, arguments.tile, cell, arguments.side);

        if (box.error >= VIEWS_UNBOUNDED)
            continue;

        lens_enclosure pixels = views_enclose(lens_load(sights, record), pose_load(sights, record),
                                              box, arguments.slack);
        if (pixels.none_valid) {
            moving--;
            continue;
        }
        if (!float_is_finite(pixels.x.high - pixels.x.low + pixels.y.high - pixels.y.low))
            continue;

        areas_image image = areas_image_of(sights, view);
        areas_box area = views_touched(image, pixels.x, pixels.y, arguments.slack);
        moving -= views_may_hold(maps, tables, arguments.load, image, area) ? 0U : 1U;
        seeing += views_sees_all(image, pixels) ? 1U : 0U;
    }
    return moving >= views_needed(quorum, seeing);
}

KERNEL(views_cull, views_cull_arguments)
{
    quad cell = views_part(REGION(VIEWS_CELL_REGION), index, arguments.parts, arguments.side);

    if (!views_in_tile(arguments.tile, cell) ||
        !views_may_be_lit(arguments, REGION(VIEWS_SIGHT_REGION), REGION(VIEWS_MAP_REGION),
                          REGION(VIEWS_TABLE_REGION), cell))
        return;

    uint position = atomic_add(REGION(VIEWS_OUTPUT_REGION), 0U, 1U);
    if (position < arguments.room)
        store_quad(REGION(VIEWS_OUTPUT_REGION), 1U + position, cell);
}
