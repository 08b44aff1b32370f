/* A run of rows, pixels or bytes. */
#ifndef KERNELS_COMMON_SPAN_H
#define KERNELS_COMMON_SPAN_H

#include <stddef.h>

struct span {
    size_t first;
    size_t count;
};

#endif
