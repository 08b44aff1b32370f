/* For gpu.c and queue.c. */
#ifndef DEVICE_GPU_MEMORY_H
#define DEVICE_GPU_MEMORY_H

#include "device/gpu/driver.h"

/* Not counted against the cap. The driver frees it. */
MUST_CHECK struct gpu_buffer *gpu_allocate(struct gpu *gpu, size_t size);

#endif
