#define KERNEL_USES_F64
#include "kernels/common/gpu/real.h"
#include "kernels/voxel/gpu/rays.h"

KERNEL(rays_total, rays_sums)
{
    double units = 0.0;

    for (uint word = arguments.words; word > 0U; word--) {
        units = units * real_power_of_two(32) +
                to_double(load_word(REGION(0), index * arguments.words + word - 1U));
    }
    store_float(REGION(1), index, to_float(units * real_power_of_two(arguments.unit_exponent)));
}
