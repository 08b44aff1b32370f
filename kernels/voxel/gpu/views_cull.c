#define KERNEL_USES_F64
#define KERNEL_USES_I64
#include "kernels/voxel/gpu/areas_sum.h"
#include "kernels/voxel/gpu/lens_load.h"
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
    return pixels.all_valid && pixels.x.low >= 0.0 && pixels.x.high < image.size.x - 1.0 &&
           pixels.y.low >= 0.0 && pixels.y.high < image.size.y - 1.0;
}

/* Whether enough cameras may see motion in a box. */
FUNCTION bool views_may_be_lit(views_cull_arguments arguments, region sights, region maps,
                               region tables, lens_box box)
{
    views_quorum quorum = arguments.quorum;
    double slack = load_double(sights, quorum.views * SIGHT_DOUBLES + VIEWS_SLACK);
    uint moving = quorum.views;
    uint seeing = 0U;

    for (uint view = 0U; view < quorum.views && moving >= views_needed(quorum, seeing); view++) {
        areas_image image = areas_image_of(sights, view);
        lens_enclosure pixels =
            lens_enclose_box(lens_load(sights, view), views_pose_of(sights, view), box);

        if (pixels.none_valid) {
            moving--;
            continue;
        }

        areas_box area = areas_touched(image, real2_of(pixels.x.low, pixels.y.low),
                                       real2_of(pixels.x.high, pixels.y.high), slack);
        moving -= views_may_hold(maps, tables, arguments.load, image, area) ? 0U : 1U;
        seeing += views_sees_all(image, pixels) ? 1U : 0U;
    }
    return moving >= views_needed(quorum, seeing);
}

KERNEL(views_cull, views_cull_arguments)
{
    quad cell = views_part(REGION(VIEWS_CELL_REGION), index, arguments.parts, arguments.side);

    if (!views_in_tile(arguments.tile, cell))
        return;

    lens_box box = views_box_of(REGION(VIEWS_SIGHT_REGION), arguments.quorum.views * SIGHT_DOUBLES,
                                arguments.tile, cell, arguments.side);
    if (!views_may_be_lit(arguments, REGION(VIEWS_SIGHT_REGION), REGION(VIEWS_MAP_REGION),
                          REGION(VIEWS_TABLE_REGION), box))
        return;

    uint position = atomic_add(REGION(VIEWS_OUTPUT_REGION), 0U, 1U);
    if (position < arguments.room)
        store_quad(REGION(VIEWS_OUTPUT_REGION), 1U + position, cell);
}
