#define KERNEL_USES_F64
#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/areas.h"

KERNEL(areas_place, areas_place_arguments)
{
    sight_pixel pixel = sight_pixel_of(arguments.pixels, REGION(0), index);
    uint corner = arguments.map + pixel.y / AREAS_SIDE * arguments.stride + pixel.x / AREAS_SIDE;
    uint table = load_word(REGION(2), 4U * corner + 2U) - 1U;

    if (table < arguments.load.first || table >= arguments.load.end)
        return;

    uint row = (table - arguments.load.first) * AREAS_SIDE + pixel.y % AREAS_SIDE;
    double units =
        to_double(load_float(REGION(1), index)) * real_power_of_two(-arguments.unit_exponent);
    store_word(REGION(3), row * AREAS_SIDE + pixel.x % AREAS_SIDE,
               uint_max(to_uint(-double_floor(-units)), 1U));
}
