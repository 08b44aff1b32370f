#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_format(&format_hdf5, data, size);
}

/* libhdf5 asks for as much memory as a damaged header names, and handles a refusal. libFuzzer would
 * report the request as a finding. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "max_allocation_size_mb=1024";
}
