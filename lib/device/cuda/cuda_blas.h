/* Products in cuBLAS, which is loaded for the first of them. */
#ifndef DEVICE_CUDA_CUDA_BLAS_H
#define DEVICE_CUDA_CUDA_BLAS_H

#include "device/cuda/cuda_device.h"

extern struct cuda_library cuda_blas_library;

/* Keeps the environment from lowering the precision. Call it before threads use the backend. */
void cuda_blas_prepare(void);

/* Floats, in any layout. Of integers, only i8 with B transposed and every size a multiple of 4. */
MUST_CHECK int cuda_blas_multiply(struct cuda_stream *stream, const struct gpu_product *product);

/* With the stream idle and its context current. */
void cuda_blas_free(struct cuda_stream *stream);

#endif
