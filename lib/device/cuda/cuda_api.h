/* The driver's functions, and what their results mean. */
#ifndef DEVICE_CUDA_CUDA_API_H
#define DEVICE_CUDA_CUDA_API_H

#include <cuda.h>

#include "device/cuda/cuda_library.h"

#define CUDA_FUNCTIONS(X)         \
    X(cuInit)                     \
    X(cuDriverGetVersion)         \
    X(cuGetErrorString)           \
    X(cuDeviceGetCount)           \
    X(cuDeviceGet)                \
    X(cuDeviceGetName)            \
    X(cuDeviceGetAttribute)       \
    X(cuDeviceTotalMem)           \
    X(cuDeviceGetUuid)            \
    X(cuDevicePrimaryCtxSetFlags) \
    X(cuDevicePrimaryCtxRetain)   \
    X(cuDevicePrimaryCtxRelease)  \
    X(cuCtxSetCurrent)            \
    X(cuModuleLoadData)           \
    X(cuModuleUnload)             \
    X(cuModuleGetFunction)        \
    X(cuMemGetInfo)               \
    X(cuMemAlloc)                 \
    X(cuMemFree)                  \
    X(cuMemHostAlloc)             \
    X(cuMemFreeHost)              \
    X(cuStreamCreate)             \
    X(cuStreamSynchronize)        \
    X(cuStreamDestroy)            \
    X(cuEventCreate)              \
    X(cuEventRecord)              \
    X(cuEventSynchronize)         \
    X(cuEventDestroy)             \
    X(cuMemcpyHtoDAsync)          \
    X(cuMemcpyDtoHAsync)          \
    X(cuMemsetD32Async)           \
    X(cuLaunchKernel)

/* Filled in by cuda_api_start. */
extern struct cuda_api {
    CUDA_FUNCTIONS(LIBRARY_POINTER)
} cuda_api;

extern struct cuda_library cuda_api_library;

/* Loads and initialises the driver. May be called again, from any thread. */
MUST_CHECK int cuda_api_start(void);

/* Gives 0, or sets the error and gives -1. */
#define CUDA_CALL(function, ...) cuda_api_check(#function, cuda_api.function(__VA_ARGS__))
MUST_CHECK int cuda_api_check(const char *action, CUresult result);

#endif
