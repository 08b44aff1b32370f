#include "kernels/voxel/gpu/marks.h"

KERNEL(marks_count, marks_arguments)
{
    uint first = (arguments.children + index * MARKS_BROOD) / 2U;
    uint count = 0U;

    for (uint i = 0U; i < MARKS_BROOD / 2U; i++) {
        quad two = load_quad(REGION(0), first + i);

        count += marks_beneath(arguments, two.x) + marks_beneath(arguments, two.z);
    }
    store_word(REGION(0), 2U * (arguments.parents + index), count);
}
