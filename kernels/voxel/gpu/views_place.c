#define KERNEL_USES_I64
#include "kernels/voxel/gpu/sparse_visit.h"
#include "kernels/voxel/gpu/views.h"

KERNEL(views_place, sparse_tile)
{
    uint value = load_word(REGION(VIEWS_VALUE_REGION), index);

    if (value == 0U)
        return;

    quad voxel = views_part(REGION(VIEWS_LEAF_REGION), index, VIEWS_LEAF_SIDE, 1U);
    wide offset = sparse_offset(arguments, voxel.x, voxel.y, voxel.z);
    if (arguments.pass == SPARSE_VALUES)
        store_word(REGION(SPARSE_VALUE_REGION),
                   sparse_rank(arguments, REGION(SPARSE_SEGMENT_REGION),
                               REGION(SPARSE_VOXEL_REGION), offset),
                   value);
    else
        sparse_mark(arguments, REGION(SPARSE_SEGMENT_REGION), REGION(SPARSE_VOXEL_REGION),
                    REGION(SPARSE_LEAF_REGION), offset);
}
