#include "kernels/voxel/gpu/marks.h"

KERNEL(marks_rank, marks_arguments)
{
    uint first = (arguments.children + index * MARKS_BROOD) / 2U;
    uint parent = 2U * (arguments.parents + index);
    uint before = load_word(REGION(0), parent + 1U);

    if (load_word(REGION(0), parent) == 0U)
        return;
    for (uint i = 0U; i < MARKS_BROOD / 2U; i++) {
        quad two = load_quad(REGION(0), first + i);

        two.y = before;
        two.w = two.y + marks_beneath(arguments, two.x);
        before = two.w + marks_beneath(arguments, two.z);
        store_quad(REGION(0), first + i, two);
    }
}
