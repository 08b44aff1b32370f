/* The CUDA backend: opening a card, and gpu/driver.h on its streams. A command goes to the card as
 * soon as it is given, and a batch ends with an event. */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/size.h"
#include "device/cuda/cuda_device.h"

extern const unsigned char cuda_image[]; /* kernels/cuda/image.S */

static struct cuda_stream *own(struct gpu_stream *stream)
{
    return (struct cuda_stream *)stream;
}

static void stream_free(struct gpu_stream *base)
{
    struct cuda_stream *stream = own(base);
    struct gpu *gpu = base->gpu;

    if (stream->handle && cuda_enter_to_free(gpu)) {
        cuda_note(gpu, cuda_api.cuStreamSynchronize(stream->handle));
        cuda_blas_free(stream);
        for (size_t i = 0; i < GPU_BATCHES && stream->done[i]; i++)
            cuda_note(gpu, cuda_api.cuEventDestroy(stream->done[i]));
        if (base->staging[0])
            cuda_note(gpu, cuda_api.cuMemFreeHost(base->staging[0]));
        cuda_note(gpu, cuda_api.cuStreamDestroy(stream->handle));
    }
    cuda_buffer_free(stream->workspace);
    cuda_buffer_free(stream->packed);
    free(stream);
}

/* Copies overlap other work only from pinned memory, and on streams that do not wait for the
 * default one. */
static int init_stream(struct cuda_stream *stream, size_t staging_size)
{
    CUstream handle = NULL;
    void *pinned = NULL;

    if (cuda_enter(stream->stream.gpu) < 0 ||
        CUDA_CALL(cuStreamCreate, &handle, CU_STREAM_NON_BLOCKING) < 0)
        return -1;
    stream->handle = handle;
    if (CUDA_CALL(cuMemHostAlloc, &pinned, GPU_BATCHES * staging_size, 0) < 0)
        return -1;
    for (size_t i = 0; i < GPU_BATCHES; i++) {
        CUevent event = NULL;

        stream->stream.staging[i] = (unsigned char *)pinned + i * staging_size;
        if (CUDA_CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC) < 0)
            return -1;
        stream->done[i] = event;
    }
    return 0;
}

static struct gpu_stream *stream_new(struct gpu *gpu, size_t staging_size)
{
    struct cuda_stream *stream = allocate(1, sizeof *stream);

    if (!stream)
        return NULL;
    stream->stream.gpu = gpu;
    if (init_stream(stream, staging_size) < 0) {
        stream_free(&stream->stream);
        return NULL;
    }
    return &stream->stream;
}

static int begin(struct gpu_stream *stream, unsigned batch)
{
    own(stream)->batch = batch;
    return 0;
}

/* After a failure the event says nothing, yet the caller will reuse the batch's memory. */
static int drain(struct gpu_stream *stream)
{
    if (cuda_enter_to_free(stream->gpu))
        cuda_note(stream->gpu, cuda_api.cuStreamSynchronize(own(stream)->handle));
    return -1;
}

static int submit(struct gpu_stream *stream, unsigned batch)
{
    if (cuda_enter(stream->gpu) < 0 ||
        CUDA_CALL(cuEventRecord, own(stream)->done[batch], own(stream)->handle) < 0)
        return drain(stream);
    return 0;
}

static int wait_for(struct gpu_stream *stream, unsigned batch)
{
    if (cuda_enter(stream->gpu) < 0 || CUDA_CALL(cuEventSynchronize, own(stream)->done[batch]) < 0)
        return drain(stream);
    return 0;
}

static unsigned char *staged(struct gpu_stream *stream, size_t place)
{
    return stream->staging[own(stream)->batch] + place;
}

static int upload(struct gpu_stream *stream, struct gpu_region to, size_t place)
{
    if (cuda_enter(stream->gpu) < 0)
        return -1;
    return CUDA_CALL(cuMemcpyHtoDAsync, cuda_address(to), staged(stream, place), to.size,
                     own(stream)->handle);
}

static int download(struct gpu_stream *stream, struct gpu_region from, size_t place)
{
    if (cuda_enter(stream->gpu) < 0)
        return -1;
    return CUDA_CALL(cuMemcpyDtoHAsync, staged(stream, place), cuda_address(from), from.size,
                     own(stream)->handle);
}

static int zero(struct gpu_stream *stream, struct gpu_region region)
{
    if (cuda_enter(stream->gpu) < 0)
        return -1;
    return CUDA_CALL(cuMemsetD32Async, cuda_address(region), 0, size_div_up(region.size, 4),
                     own(stream)->handle);
}

static int multiply(struct gpu_stream *stream, const struct gpu_product *product)
{
    return dtype_is_float(product->a.dtype) ? cuda_blas_multiply(own(stream), product)
                                            : cuda_bytes_multiply(own(stream), product);
}

static const struct gpu_driver driver = {
    .starts_at_once = true,
    .multiply_allocates = true,
    .buffer_new = cuda_buffer_new,
    .buffer_free = cuda_buffer_free,
    .stream_new = stream_new,
    .stream_free = stream_free,
    .begin = begin,
    .submit = submit,
    .wait = wait_for,
    .upload = upload,
    .download = download,
    .zero = zero,
    .launch = cuda_launch,
    .multiply = multiply,
};

static void release(struct cuda_gpu *cuda)
{
    if (cuda->module && cuda_enter_to_free(&cuda->gpu))
        cuda_note(&cuda->gpu, cuda_api.cuModuleUnload(cuda->module));
    if (cuda->context)
        cuda_note(&cuda->gpu, cuda_api.cuDevicePrimaryCtxRelease(cuda->card));
    free(cuda);
}

/* By default a thread that waits for the card would spin, on a core that other tools need. */
static int open_card(struct cuda_gpu *cuda, unsigned index)
{
    CUcontext context = NULL;
    CUmodule module = NULL;
    size_t free_memory = 0;
    size_t memory = 0;

    if (cuda_api_start() < 0 || CUDA_CALL(cuDeviceGet, &cuda->card, (int)index) < 0 ||
        CUDA_CALL(cuDevicePrimaryCtxSetFlags, cuda->card, CU_CTX_SCHED_BLOCKING_SYNC) < 0 ||
        CUDA_CALL(cuDevicePrimaryCtxRetain, &context, cuda->card) < 0)
        return -1;
    cuda->context = context;
    if (cuda_enter(&cuda->gpu) < 0 || CUDA_CALL(cuModuleLoadData, &module, cuda_image) < 0)
        return -1;
    cuda->module = module;
    if (CUDA_CALL(cuMemGetInfo, &free_memory, &memory) < 0)
        return -1;
    cuda->gpu.driver = &driver;
    cuda->gpu.largest_buffer = SIZE_MAX;
    cuda->gpu.free_memory = free_memory;
    return 0;
}

static void close_cuda(struct device *device)
{
    gpu_close(device->state);
    release(device->state);
    device->state = NULL;
}

static int open_cuda(struct device *device)
{
    struct cuda_gpu *cuda = allocate(1, sizeof *cuda);

    if (!cuda)
        return -1;
    if (open_card(cuda, device->index) < 0) {
        release(cuda);
        return -1;
    }
    device->facts.free_memory = cuda->gpu.free_memory;
    if (gpu_open(device, &cuda->gpu) < 0) {
        close_cuda(device);
        return -1;
    }
    return 0;
}

const struct backend backend_cuda = {
    .name = "cuda",
    .startup_seconds = 0.5, /* an estimate, until tbench --calibrate measures it */
    .why_absent = cuda_why_absent,
    .enumerate = cuda_enumerate,
    .open = open_cuda,
    .close = close_cuda,
};
