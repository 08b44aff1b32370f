#define KERNEL_USES_F64
#define KERNEL_USES_I64
#include "kernels/voxel/gpu/areas_sum.h"
#include "kernels/voxel/gpu/lens_load.h"
#include "kernels/voxel/gpu/views_box.h"

STRUCT(views_footprint)
{
    real2 low;
    real2 high;
    bool is_in_view;
};

FUNCTION views_footprint views_footprint_of(TYPE(lens) lens, TYPE(pose) pose, real2 size,
                                            lens_box box)
{
    views_footprint found;

    found.low = real2_of(REAL_HUGE, REAL_HUGE);
    found.high = real2_of(-REAL_HUGE, -REAL_HUGE);
    found.is_in_view = true;
    for (uint corner = 0U; corner < 8U && found.is_in_view; corner++) {
        lens_point pixel = lens_project_point(lens, pose_apply(pose, lens_box_corner(box, corner)));

        found.low = real2_of(real_min(found.low.x, pixel.at.x), real_min(found.low.y, pixel.at.y));
        found.high =
            real2_of(real_max(found.high.x, pixel.at.x), real_max(found.high.y, pixel.at.y));
        found.is_in_view = pixel.valid;
    }

    real2 twice = real2_of(found.low.x + found.high.x, found.low.y + found.high.y);
    found.is_in_view = found.is_in_view && twice.x >= -1.0 && twice.x < 2.0 * size.x - 1.0 &&
                       twice.y >= -1.0 && twice.y < 2.0 * size.y - 1.0;
    return found;
}

/* The units in a candidate's area, as far as this load and those before it know them. */
FUNCTION double views_gather(views_ask_arguments arguments, region maps, region tables,
                             region carries, areas_image image, areas_box area, uint candidate)
{
    double units = to_double(areas_of_rim(maps, tables, arguments.load, image, area));

    if (image.first_table < arguments.load.first)
        units += load_double(carries, arguments.carry_in * arguments.count + candidate);
    else
        units += to_double(areas_of_core(maps, image, area));
    if (image.end_table >= arguments.load.end)
        store_double(carries, (1U - arguments.carry_in) * arguments.count + candidate, units);
    return units;
}

/* A mean may lie halfway between two floats, where the last bit of the double decides. So this
 * takes the step that real_divide leaves out if the error is small. */
FUNCTION float views_mean(double total, double pixels)
{
    double mean = total / pixels;

    return to_float(mean + (total - mean * pixels) / pixels);
}

KERNEL(views_ask, views_ask_arguments)
{
    region sights = REGION(VIEWS_SIGHT_REGION);
    uint problem = arguments.quorum.views * SIGHT_DOUBLES;
    uint view = index / arguments.count;
    uint candidate = index % arguments.count;
    quad voxel =
        views_part(REGION(VIEWS_CELL_REGION), arguments.first + candidate, VIEWS_LEAF_SIDE, 1U);
    areas_image image = areas_image_of(sights, view);

    if (image.first_table >= arguments.load.end || image.end_table < arguments.load.first)
        return;
    store_word(REGION(VIEWS_OUTPUT_REGION), index, VIEWS_OUT_OF_VIEW);
    if (!views_in_tile(arguments.tile, voxel))
        return;

    views_footprint footprint =
        views_footprint_of(lens_load(sights, view), views_pose_of(sights, view), image.size,
                           views_box_of(sights, problem, arguments.tile, voxel, 1U));
    if (!footprint.is_in_view)
        return;

    areas_box area = areas_touched(image, footprint.low, footprint.high,
                                   load_double(sights, problem + VIEWS_SLACK));
    if (areas_is_empty(area)) {
        store_word(REGION(VIEWS_OUTPUT_REGION), index, 0U);
        return;
    }

    double total = views_gather(arguments, REGION(VIEWS_MAP_REGION), REGION(VIEWS_TABLE_REGION),
                                REGION(VIEWS_CARRY_REGION), image, area, candidate) *
                   load_double(sights, view * SIGHT_DOUBLES + AREAS_UNIT);
    double pixels = to_double(area.right - area.left) * to_double(area.bottom - area.top);
    store_float(REGION(VIEWS_OUTPUT_REGION), index, views_mean(total, pixels));
}
