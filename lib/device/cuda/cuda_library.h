/* Finds and loads NVIDIA's shared libraries. */
#ifndef DEVICE_CUDA_CUDA_LIBRARY_H
#define DEVICE_CUDA_CUDA_LIBRARY_H

#include "base/library.h"

struct cuda_library {
    const char *title;
    const char *const *files; /* the first of these that exists; ends with NULL */
    struct library library;
    unsigned newest; /* unless 0: a file whose name has a greater major version is passed over */
};

/* Whether the library's file exists. Loads nothing. */
bool cuda_library_installed(const struct cuda_library *library);

/* As library_load, but the error is ERROR_DEVICE. */
MUST_CHECK int cuda_library_load(struct cuda_library *library);

#endif
