/* Finds and loads NVIDIA's shared libraries. */
#ifndef DEVICE_CUDA_CUDA_LIBRARY_H
#define DEVICE_CUDA_CUDA_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

/* A table of functions is a struct with a CUDA_POINTER for each, and an array with a CUDA_SYMBOL.
 * The headers' macros turn a name such as cuMemAlloc into that of the version which they declare.
 */
struct cuda_symbol {
    const char *name;
    void *pointer;
};

#define CUDA_QUOTED(text) #text
#define CUDA_POINTER(function) __typeof__(function) *(function);
#define CUDA_SYMBOL(table, function) {CUDA_QUOTED(function), &(table).function},

struct cuda_library {
    const char *title;
    const char *variable;     /* an environment variable that may name the file */
    const char *const *files; /* otherwise the first of these that exists; ends with NULL */
    const struct cuda_symbol *symbols;
    size_t count;
    bool loaded;
};

/* Whether the library's file exists. Loads nothing. */
bool cuda_library_installed(const struct cuda_library *library);

/* Fills in the pointers, unless that has been done. The library then stays for the life of the
 * process. Safe from any thread. */
MUST_CHECK int cuda_library_load(struct cuda_library *library);

#endif
