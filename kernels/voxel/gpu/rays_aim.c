#define KERNEL_USES_F64
#include "kernels/common/gpu/lens_unproject.h"
#include "kernels/voxel/gpu/lens_load.h"
#include "kernels/voxel/gpu/rays.h"

FUNCTION real3 rays_direction(region sights, uint view, real2 point)
{
    uint axes = view * SIGHT_DOUBLES + RAYS_AXES;
    real3 right = load_real3(sights, axes);
    real3 down = load_real3(sights, axes + 3U);
    real3 ahead = load_real3(sights, axes + 6U);
    double x = ahead.x + right.x * point.x + down.x * point.y;
    double y = ahead.y + right.y * point.x + down.y * point.y;
    double z = ahead.z + right.z * point.x + down.z * point.y;
    double scale = real_divide(1.0, real_sqrt(x * x + y * y + z * z));

    return real3_of(x * scale, y * scale, z * scale);
}

KERNEL(rays_aim, rays_aim_arguments)
{
    float value = load_float(REGION(1), index);

    if (value <= arguments.min_value)
        return;

    sight_pixel pixel = sight_pixel_of(arguments.pixels, REGION(0), index);
    TYPE(lens) lens = lens_load(REGION(2), arguments.view);
    real2 distorted = lens_remove_matrix(lens, real2_of(to_double(pixel.x), to_double(pixel.y)));
    lens_point point = lens_undistort(lens, distorted, lens_estimate_of(distorted, 0.0), 0U);
    if (!point.valid)
        return;

    real3 direction = rays_direction(REGION(2), arguments.view, point.at);
    real3 origin = load_real3(REGION(2), arguments.view * SIGHT_DOUBLES + RAYS_ORIGIN);
    walk_range range = walk_range_of(walk_slab_of(origin.x, direction.x, arguments.sides[0]),
                                     walk_slab_of(origin.y, direction.y, arguments.sides[1]),
                                     walk_slab_of(origin.z, direction.z, arguments.sides[2]));
    if (range.entry >= range.leave)
        return;

    uint ray = (atomic_add(REGION(3), 0U, 1U) + 1U) * RAYS_WORDS;
    store_double(REGION(3), ray / 2U, direction.x);
    store_double(REGION(3), ray / 2U + 1U, direction.y);
    store_double(REGION(3), ray / 2U + 2U, direction.z);
    store_float(REGION(3), ray + 6U, value);
    store_word(REGION(3), ray + 7U, arguments.view);
}
