#define KERNEL_USES_F64
#include "kernels/common/gpu/lens_unproject.h"
#include "kernels/voxel/gpu/walk_entry.h"

FUNCTION real3 rays_direction(region sights, uint view, real2 place)
{
    uint axes = view * SIGHT_DOUBLES + RAYS_AXES;
    real3 right = load_real3(sights, axes);
    real3 down = load_real3(sights, axes + 3U);
    real3 ahead = load_real3(sights, axes + 6U);
    double x = ahead.x + right.x * place.x + down.x * place.y;
    double y = ahead.y + right.y * place.x + down.y * place.y;
    double z = ahead.z + right.z * place.x + down.z * place.y;
    double scale = real_divide(1.0, real_root(x * x + y * y + z * z));

    return real3_of(x * scale, y * scale, z * scale);
}

KERNEL(rays_aim, rays_aim_arguments)
{
    float value = load_float(REGION(1), index);

    if (value <= arguments.min_value)
        return;

    sight_pixel pixel = sight_pixel_of(arguments.pixels, REGION(0), index);
    optics_spot place = optics_undo(optics_of(REGION(2), arguments.view),
                                    real2_of(to_double(pixel.x), to_double(pixel.y)));
    if (!place.exists)
        return;

    real3 way = rays_direction(REGION(2), arguments.view, place.at);
    real3 origin = load_real3(REGION(2), arguments.view * SIGHT_DOUBLES + RAYS_ORIGIN);
    rays_passage passage = rays_passage_of(rays_line_of(origin.x, way.x, arguments.sides[0]),
                                           rays_line_of(origin.y, way.y, arguments.sides[1]),
                                           rays_line_of(origin.z, way.z, arguments.sides[2]));
    if (passage.entry >= passage.leave)
        return;

    uint ray = (atomic_add(REGION(3), 0U, 1U) + 1U) * RAYS_WORDS;
    store_double(REGION(3), ray / 2U, way.x);
    store_double(REGION(3), ray / 2U + 1U, way.y);
    store_double(REGION(3), ray / 2U + 2U, way.z);
    store_float(REGION(3), ray + 6U, value);
    store_word(REGION(3), ray + 7U, arguments.view);
}
