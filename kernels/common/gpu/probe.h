/* The smallest kernel: it shows that a device works, and what a launch costs. Word i of region 0 is
 * multiplied by `factor`, and i is added to it. */
#ifndef KERNELS_COMMON_GPU_PROBE_H
#define KERNELS_COMMON_GPU_PROBE_H

#include "kernels/common/gpu/dialect.h"

STRUCT(probe_arguments)
{
    uint factor;
};

#endif
