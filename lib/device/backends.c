#include "device/backend.h"

const struct backend *const backends[] = {&backend_ref,  &backend_cpu,    &backend_blas,
                                          &backend_cuda, &backend_vulkan, NULL};
