/* Exact products of u8 and i8 in any mix and layout. kernels/cuda/bytes.h says how. */
#ifndef DEVICE_CUDA_CUDA_BYTES_H
#define DEVICE_CUDA_CUDA_BYTES_H

#include "device/cuda/cuda_device.h"

MUST_CHECK int cuda_bytes_multiply(struct cuda_stream *stream, const struct gpu_product *product);

#endif
