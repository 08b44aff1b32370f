/* Copies rows of bytes from region 0 to region 1, without the gaps between them. A thread makes a
 * word. */
#ifndef KERNELS_MATMUL_GPU_ROWS_PACK_H
#define KERNELS_MATMUL_GPU_ROWS_PACK_H

#include "kernels/common/gpu/dialect.h"

STRUCT(rows_pack_arguments)
{
    uint size; /* of the result */
    uint row_size;
    uint pitch;
};

#endif
