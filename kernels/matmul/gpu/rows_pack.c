#include "kernels/matmul/gpu/rows_pack.h"

KERNEL(rows_pack, rows_pack_arguments)
{
    uint row_start = 4U * index / arguments.row_size * arguments.pitch;
    uint within = 4U * index % arguments.row_size;
    uint word = 0U;

    for (uint i = 0U; i < 4U && 4U * index + i < arguments.size; i++) {
        word |= load_u8(REGION(0), row_start + within) << 8U * i;
        within = within + 1U < arguments.row_size ? within + 1U : 0U;
        row_start += within == 0U ? arguments.pitch : 0U;
    }
    store_word(REGION(1), index, word);
}
