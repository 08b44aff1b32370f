/* The LZF filter of HDF5. In the target for HDF5 it runs in a child, out of the fuzzer's sight. */
#include <stdlib.h>
#include <string.h>

#include "format/hdf5/hdf5_lzf.h"
#include "tests/fuzz/fuzz.h"

static void *allocate_memory(size_t size, bool clear)
{
    return clear ? calloc(1, size) : malloc(size);
}

static int free_memory(void *memory)
{
    free(memory);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const unsigned parameters[] = {0, 0, 500};
    void *chunk = malloc(size_max(size, 1));
    size_t capacity = size;

    CHECK(chunk);
    memcpy(chunk, data, size);
    libhdf5.allocate_memory = allocate_memory;
    libhdf5.free_memory = free_memory;
    size = hdf5_lzf.filter(H5Z_FLAG_REVERSE, COUNT_OF(parameters), parameters, size, &capacity,
                           &chunk);
    CHECK(size <= capacity);
    free(chunk);
    return 0;
}
