#include "kernels/voxel/gpu/areas.h"

/* area_sums_units, from the bits of a float above 0, since a card may flush a subnormal one. */
FUNCTION uint areas_units(uint bits, int unit_exponent)
{
    uint exponent = uint_max(bits >> 23U, 1U);
    uint mantissa = bits - ((exponent - 1U) << 23U);
    int dropped = unit_exponent + 150 - to_int(exponent);

    if (dropped < 0)
        return mantissa << -dropped;
    return ((mantissa - 1U) >> int_clamp(dropped, 0, 31)) + 1U;
}

KERNEL(areas_place, areas_place_arguments)
{
    sight_pixel pixel = sight_pixel_of(arguments.pixels, REGION(0), index);
    uint corner = arguments.map + pixel.y / AREAS_SIDE * arguments.stride + pixel.x / AREAS_SIDE;
    uint table = load_word(REGION(2), 4U * corner + 2U) - 1U;

    if (table < arguments.load.first || table >= arguments.load.end)
        return;

    uint row = (table - arguments.load.first) * AREAS_SIDE + pixel.y % AREAS_SIDE;
    store_word(REGION(3), row * AREAS_SIDE + pixel.x % AREAS_SIDE,
               areas_units(load_word(REGION(1), index), arguments.unit_exponent));
}
