/* What can be known of NVIDIA's cards without a context: the two functions of struct backend. */
#ifndef DEVICE_CUDA_CUDA_ENUMERATE_H
#define DEVICE_CUDA_CUDA_ENUMERATE_H

#include "device/backend.h"

const char *cuda_why_absent(void);

/* Free memory is left unknown: only a context can tell. */
MUST_CHECK int cuda_enumerate(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count);

#endif
