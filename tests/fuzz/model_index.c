/* The index of a sharded model. It can open only files below its own folder, and that of this name
 * does not exist. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct read_options choices[] = {{.wanted = NULL}, {.wanted = "w"}};

    if (size == 0 || format_safetensors_index.sniff(data, size) != SNIFF_YES)
        return 0;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        struct input *file = fuzz_input(data, size);
        struct input *index = input_range(file->fd, 0, size, "/dev/null/index.json");

        CHECK(index);
        fuzz_drain(format_safetensors_index.reader(index, &choices[i]));
        input_close(file);
    }
    return 0;
}
