#include "device/cuda/cuda_device.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/cuda/launch.h"

_Static_assert((int)CUDA_REGIONS == (int)GPU_MAX_REGIONS, "a launch holds every region");

int cuda_enter(struct gpu *gpu)
{
    struct cuda_gpu *cuda = cuda_gpu_of(gpu);

    if (cuda_api_check("while releasing resources", (CUresult)atomic_load(&cuda->unreported)) < 0)
        return -1;
    return CUDA_CALL(cuCtxSetCurrent, cuda->context);
}

bool cuda_note(struct gpu *gpu, CUresult result)
{
    if (result != CUDA_SUCCESS)
        atomic_store(&cuda_gpu_of(gpu)->unreported, (int)result);
    return result == CUDA_SUCCESS;
}

bool cuda_enter_to_free(struct gpu *gpu)
{
    return cuda_note(gpu, cuda_api.cuCtxSetCurrent(cuda_gpu_of(gpu)->context));
}

struct gpu_buffer *cuda_buffer_new(struct gpu *gpu, size_t size)
{
    struct cuda_buffer *buffer = allocate(1, sizeof *buffer);

    if (!buffer || cuda_enter(gpu) < 0 || CUDA_CALL(cuMemAlloc, &buffer->address, size) < 0) {
        free(buffer);
        return NULL;
    }
    buffer->buffer = (struct gpu_buffer){gpu, size};
    return &buffer->buffer;
}

void cuda_buffer_free(struct gpu_buffer *buffer)
{
    if (buffer && cuda_enter_to_free(buffer->gpu))
        cuda_note(buffer->gpu, cuda_api.cuMemFree(cuda_address(gpu_whole(buffer))));
    free(buffer);
}

/* The parameters go as one block with its size, which the driver checks against the kernel's. */
int cuda_launch(struct gpu_stream *stream, const struct gpu_launch *launch)
{
    struct {
        struct cuda_launch common;
        unsigned char arguments[GPU_MAX_ARGUMENTS];
    } parameters = {.common.threads = launch->threads};
    size_t size = sizeof parameters.common + launch->arguments_size;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &parameters, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &size, CU_LAUNCH_PARAM_END};
    unsigned blocks = (unsigned)size_div_up(launch->threads, CUDA_BLOCK);
    CUmodule module = cuda_gpu_of(stream->gpu)->module;
    CUfunction function = NULL;

    memcpy(parameters.arguments, launch->arguments, launch->arguments_size);
    for (size_t i = 0; i < GPU_MAX_REGIONS; i++) {
        if (launch->regions[i].buffer) {
            parameters.common.addresses[i] = cuda_address(launch->regions[i]);
            parameters.common.words[i] = (uint32_t)(gpu_held_size(launch->regions[i].size) / 4);
        }
    }
    if (cuda_enter(stream->gpu) < 0 ||
        CUDA_CALL(cuModuleGetFunction, &function, module, launch->kernel) < 0 ||
        CUDA_CALL(cuLaunchKernel, function, blocks, 1, 1, CUDA_BLOCK, 1, 1, 0,
                  ((struct cuda_stream *)stream)->handle, NULL, extra) < 0)
        return fail_within("kernel %s", launch->kernel);
    return 0;
}
