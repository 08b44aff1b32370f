#include "kernels/voxel/gpu/sparse.h"

KERNEL(sparse_list, sparse_list_arguments)
{
    for (uint bits = marks_leaf(REGION(0), index); bits != 0U; bits &= bits - 1U) {
        uint item = index * MARKS_A_LEAF + bit_count(~bits & (bits - 1U));
        uint rank = marks_before(REGION(0), item);

        store_word(REGION(1), 2U * rank, item);
        if (arguments.wants_leaves != 0U)
            store_word(REGION(1), 2U * rank + 1U, marks_leaf(REGION(2), item));
    }
}
