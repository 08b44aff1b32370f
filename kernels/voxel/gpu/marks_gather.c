#include "kernels/voxel/gpu/marks.h"

KERNEL(marks_gather, marks_gather_arguments)
{
    if (!marks_has(REGION(0), index))
        return;

    uint position = marks_before(REGION(0), index);
    store_quad(REGION(1), position, load_quad(REGION(0), arguments.first_item + index));
    store_word(REGION(2), position, index);
}
