/* An open card, its buffers and its streams, as the files of this folder share them. */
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
    struct gpu_buffer *packed; /* for 8-bit products */
};

static inline struct cuda_gpu *cuda_gpu_of(struct gpu *gpu)
{
    return (struct cuda_gpu *)gpu;
}

static inline CUdeviceptr cuda_address(struct gpu_region region)
{
    return ((const struct cuda_buffer *)region.buffer)->address + region.offset;
}

/* A thread may serve several cards, so each entry to the driver first makes its context current. */
MUST_CHECK int cuda_enter(struct gpu *gpu);

/* For cleaning up, which must leave the thread's error alone. A failure given to the first is
 * reported by the next cuda_enter. Both return true on success. */
bool cuda_note(struct gpu *gpu, CUresult result);
bool cuda_enter_to_free(struct gpu *gpu);

/* These are in struct gpu_driver. */
struct gpu_buffer *cuda_buffer_new(struct gpu *gpu, size_t size);
void cuda_buffer_free(struct gpu_buffer *buffer);
MUST_CHECK int cuda_launch(struct gpu_stream *stream, const struct gpu_launch *launch);

#endif
