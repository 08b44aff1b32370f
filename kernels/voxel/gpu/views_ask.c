#define KERNEL_USES_I64
#include "kernels/voxel/gpu/areas_sum.h"
#include "kernels/voxel/gpu/views.h"

/* The units in a candidate's area, as far as this load and those before it know them. */
FUNCTION wide views_gather(views_ask_arguments arguments, region maps, region tables,
                           region carries, areas_image image, areas_box area, uint candidate)
{
    wide units = areas_of_rim(maps, tables, arguments.load, image, area);

    if (image.first_table < arguments.load.first)
        units += load_wide(carries, arguments.carry_in * arguments.count + candidate);
    else
        units += areas_of_core(maps, image, area);
    if (image.end_table >= arguments.load.end)
        store_wide(carries, (1U - arguments.carry_in) * arguments.count + candidate, units);
    return units;
}

/* The bits of the nearest float. The quotient has 29 bits or more, and a remainder breaks a tie. */
FUNCTION uint views_mean(wide units, int unit_exponent, areas_box area)
{
    wide pixels = to_wide(area.right - area.left) * to_wide(area.bottom - area.top);
    int shift = 61 - wide_highest_bit(units);
    wide mean = (units << shift) / pixels;

    return wide_to_float_bits(mean | to_wide(mean * pixels != units << shift ? 1 : 0),
                              unit_exponent - shift);
}

KERNEL(views_ask, views_ask_arguments)
{
    areas_image image = areas_image_of(REGION(VIEWS_SIGHT_REGION), index / arguments.count);

    if (image.first_table >= arguments.load.end || image.end_table < arguments.load.first)
        return;

    areas_box area = load_area(REGION(VIEWS_AREA_REGION), index);
    if (area.left == VIEWS_IN_DOUBT)
        area = load_area(REGION(VIEWS_DOUBT_REGION), 1U + area.top);
    if (areas_is_empty(area)) {
        store_word(REGION(VIEWS_OUTPUT_REGION), index,
                   area.left == VIEWS_OUT_OF_VIEW ? VIEWS_OUT_OF_VIEW : 0U);
        return;
    }

    wide units = views_gather(arguments, REGION(VIEWS_MAP_REGION), REGION(VIEWS_TABLE_REGION),
                              REGION(VIEWS_CARRY_REGION), image, area, index % arguments.count);
    store_word(REGION(VIEWS_OUTPUT_REGION), index, views_mean(units, image.unit_exponent, area));
}
