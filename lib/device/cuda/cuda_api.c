#include "device/cuda/cuda_api.h"

struct cuda_api cuda_api;

#define SYMBOL(function) LIBRARY_SYMBOL(cuda_api, function)
static const struct library_symbol symbols[] = {CUDA_FUNCTIONS(SYMBOL){0}};

struct cuda_library cuda_api_library = {
    .title = "NVIDIA's driver",
    .files = (const char *const[]){"libcuda.so.1", NULL},
    .library = {symbols, .variable = "TENSORUTILS_CUDA"},
};

int cuda_api_check(const char *action, CUresult result)
{
    const char *text = NULL;

    if (result == CUDA_SUCCESS)
        return 0;
    if (cuda_api.cuGetErrorString(result, &text) != CUDA_SUCCESS)
        text = "no reason given";
    error_set(result == CUDA_ERROR_OUT_OF_MEMORY ? ERROR_DEVICE_MEMORY : ERROR_DEVICE,
              "%s: %s (CUDA error %d)", action, text, (int)result);
    return -1;
}

int cuda_api_start(void)
{
    if (cuda_library_load(&cuda_api_library) < 0)
        return -1;

    CUresult result = cuda_api.cuInit(0);
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
        return fail_device("found the toolkit's stub library, expected NVIDIA's driver");
    case CUDA_ERROR_NO_DEVICE:
        return fail_device("NVIDIA's driver finds no card");
    default:
        return cuda_api_check("cuInit", result);
    }
}
