#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const choices[] = {NULL, "2-", "y,x"};

    for (size_t i = 0; size > 0 && i < COUNT_OF(choices); i++) {
        const struct read_options options = {.columns = choices[i], .threads = 1};

        fuzz_drain(format_csv.reader(fuzz_input(data, size), &options));
    }
    return 0;
}
