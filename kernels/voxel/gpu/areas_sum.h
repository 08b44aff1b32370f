/* Reads the maps and tables of areas.h. For kernels that define KERNEL_USES_I64. */
#ifndef KERNELS_VOXEL_GPU_AREAS_SUM_H
#define KERNELS_VOXEL_GPU_AREAS_SUM_H

#include "kernels/common/gpu/dialect_i64.h"
#include "kernels/voxel/gpu/areas.h"

/* Pixels or tiles, without those at `right` and `bottom`. */
STRUCT(areas_box)
{
    uint left;
    uint top;
    uint right;
    uint bottom;
};

STRUCT(areas_image)
{
    uint width;
    uint height;
    int unit_exponent;
    uint map;
    uint stride;
    uint first_table;
    uint end_table;
};

FUNCTION areas_image areas_image_of(region sights, uint view)
{
    uint record = view * SIGHT_WORDS;
    areas_image image;

    image.width = load_word(sights, record + AREAS_WIDTH);
    image.height = load_word(sights, record + AREAS_HEIGHT);
    image.unit_exponent = to_int(load_word(sights, record + AREAS_UNIT_EXPONENT));
    image.map = load_word(sights, record + AREAS_MAP);
    image.stride = (image.width + AREAS_SIDE - 1U) / AREAS_SIDE + 1U;
    image.first_table = load_word(sights, record + AREAS_TABLES);
    image.end_table = load_word(sights, record + AREAS_TABLES + 1U);
    return image;
}

FUNCTION areas_box areas_box_of(uint left, uint top, uint right, uint bottom)
{
    areas_box box;

    box.left = left;
    box.top = top;
    box.right = right;
    box.bottom = bottom;
    return box;
}

FUNCTION areas_box load_area(region from, uint index)
{
    quad sides = load_quad(from, index);

    return areas_box_of(sides.x, sides.y, sides.z, sides.w);
}

FUNCTION void store_area(region to, uint index, areas_box area)
{
    quad sides;

    sides.x = area.left;
    sides.y = area.top;
    sides.z = area.right;
    sides.w = area.bottom;
    store_quad(to, index, sides);
}

FUNCTION bool areas_is_empty(areas_box box)
{
    return box.left >= box.right || box.top >= box.bottom;
}

/* The tiles that an area touches. */
FUNCTION areas_box areas_tiles_of(areas_box area)
{
    area.left /= AREAS_SIDE;
    area.top /= AREAS_SIDE;
    area.right = (area.right + AREAS_SIDE - 1U) / AREAS_SIDE;
    area.bottom = (area.bottom + AREAS_SIDE - 1U) / AREAS_SIDE;
    return area;
}

FUNCTION wide areas_before_corner(region maps, areas_image image, uint column, uint row)
{
    quad corner = load_quad(maps, image.map + row * image.stride + column);

    return wide_from_bits(corner.x, corner.y);
}

FUNCTION wide areas_of_tiles(region maps, areas_image image, areas_box tiles)
{
    return areas_before_corner(maps, image, tiles.right, tiles.bottom) -
           areas_before_corner(maps, image, tiles.left, tiles.bottom) -
           areas_before_corner(maps, image, tiles.right, tiles.top) +
           areas_before_corner(maps, image, tiles.left, tiles.top);
}

FUNCTION uint areas_before_pixel(region tables, uint table, uint x, uint y)
{
    if (x == 0U || y == 0U)
        return 0U;
    return load_word(tables, table * AREAS_TABLE_WORDS + (y - 1U) * AREAS_SIDE + x - 1U);
}

FUNCTION uint areas_in_table(region tables, uint table, areas_box area, uint x, uint y)
{
    uint left = uint_max(area.left, x) - x;
    uint top = uint_max(area.top, y) - y;
    uint right = uint_min(area.right - x, AREAS_SIDE);
    uint bottom = uint_min(area.bottom - y, AREAS_SIDE);

    return areas_before_pixel(tables, table, right, bottom) -
           areas_before_pixel(tables, table, left, bottom) -
           areas_before_pixel(tables, table, right, top) +
           areas_before_pixel(tables, table, left, top);
}

/* The sum over an area is that of its core, from the map, and that of the rim of tiles around it,
 * from their tables. */
FUNCTION wide areas_of_core(region maps, areas_image image, areas_box area)
{
    areas_box tiles = areas_tiles_of(area);

    tiles.left++;
    tiles.top++;
    tiles.right--;
    tiles.bottom--;
    return areas_is_empty(tiles) ? to_wide(0) : areas_of_tiles(maps, image, tiles);
}

/* As far as the load has its tables. */
FUNCTION wide areas_of_rim(region maps, region tables, areas_load load, areas_image image,
                           areas_box area)
{
    areas_box tiles = areas_tiles_of(area);
    uint column = tiles.left;
    uint row = tiles.top;
    wide sum = to_wide(0);

    while (row < tiles.bottom) {
        uint slot = load_word(maps, 4U * (image.map + row * image.stride + column) + 2U);
        uint table = image.first_table + slot - 1U;
        bool ends_row = column + 1U == tiles.right;
        bool has_core = row > tiles.top && row + 1U < tiles.bottom;

        if (slot != 0U && table >= load.first && table < load.end)
            sum += to_wide(areas_in_table(tables, table - load.first, area, column * AREAS_SIDE,
                                          row * AREAS_SIDE));
        column = ends_row ? tiles.left : has_core ? tiles.right - 1U : column + 1U;
        row += ends_row ? 1U : 0U;
    }
    return sum;
}

#endif
