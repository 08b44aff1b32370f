/* What the files of the CUDA driver share. device/gpu/driver.h describes its functions. */
#ifndef DEVICE_CUDA_CUDA_DEVICE_H
#define DEVICE_CUDA_CUDA_DEVICE_H

#include "device/cuda/cuda_api.h"
#include "device/gpu/driver.h"

struct cuda_gpu {
    struct gpu gpu;
    CUdevice card;
    CUcontext context; /* the primary one, which cuBLAS uses too */
    CUmodule module;
    atomic_int unreported; /* a failure of a call that cannot report it */
};

struct cuda_buffer {
    struct gpu_buffer buffer;
    CUdeviceptr address;
};

struct cuda_stream {
    struct gpu_stream stream;
    CUstream handle;
    CUevent done[GPU_BATCHES];
    unsigned batch;

    /* Made when first needed. */
    struct cublasContext *blas;
    struct gpu_buffer *workspace; /* of cuBLAS */
    struct gpu_buffer *packed;    /* for 8-bit products */
};

static inline struct cuda_gpu *cuda_gpu_of(struct gpu *gpu)
{
    return (struct cuda_gpu *)gpu;
}

static inline CUdeviceptr cuda_address(struct gpu_region region)
{
    return ((const struct cuda_buffer *)region.buffer)->address + region.offset;
}

/* The most that a stream's workspace may take, and so may its packed tiles. */
static inline size_t cuda_product_room(const struct gpu *gpu)
{
    return gpu_product_memory(gpu) / 2 / gpu->device->queues;
}

/* A thread may serve several cards, so each entry to the driver first makes its context current. */
MUST_CHECK int cuda_enter(struct gpu *gpu);

/* For cleaning up, which must leave the thread's error alone. A failure given to the first is
 * reported by the next cuda_enter. Both return true on success. */
bool cuda_note(struct gpu *gpu, CUresult result);
bool cuda_enter_to_free(struct gpu *gpu);

/* cuda_device.c */
struct gpu_buffer *cuda_buffer_new(struct gpu *gpu, size_t size);
void cuda_buffer_free(struct gpu_buffer *buffer);
MUST_CHECK int cuda_launch(struct gpu_stream *stream, const struct gpu_launch *launch);

/* cuda_enumerate.c. Free memory is left unknown: only a context can tell. */
const char *cuda_why_absent(void);
MUST_CHECK int cuda_enumerate(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count);

/* cuda_bytes.c: exact products of u8 and i8 in any mix and layout. See kernels/cuda/bytes.h. */
MUST_CHECK int cuda_bytes_multiply(struct cuda_stream *stream, const struct gpu_product *product);

/* cuda_blas.c. The library is loaded for the first product. */
extern struct cuda_library cuda_blas_library;

/* Sets the environment that cuBLAS reads. Call it before threads use the backend. */
void cuda_blas_prepare(void);

/* Floats, in any layout. Of integers, only i8 with B transposed and every size a multiple of 4. */
MUST_CHECK int cuda_blas_multiply(struct cuda_stream *stream, const struct gpu_product *product);

/* With the stream idle and its context current. */
void cuda_blas_free(struct cuda_stream *stream);

#endif
