#define KERNEL_USES_I64
#include "kernels/common/gpu/dialect_i64.h"
#include "kernels/voxel/gpu/rays.h"

/* Words after the leading 31 bits or more matter only in that they break a tie. */
KERNEL(rays_total, rays_sums)
{
    wide leading = to_wide(0);
    int exponent = arguments.unit_exponent;

    for (uint left = arguments.words; left > 0U; left--) {
        uint word = load_word(REGION(0), index * arguments.words + left - 1U);

        if (leading < to_wide(1 << 30)) {
            leading = wide_from_bits(word, to_uint(leading));
        } else {
            leading |= to_wide(uint_min(word, 1U));
            exponent += 32;
        }
    }
    store_word(REGION(1), index, wide_to_float_bits(leading, exponent));
}
