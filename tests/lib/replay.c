/* The main() of a fuzz target without libFuzzer: runs it on the files that are named. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    for (int i = 1; i < argc; i++) {
        struct input *input = input_open(argv[i]);
        CHECK(input);

        /* Exactly its size, so that a sanitizer sees a read past the end. */
        size_t size = input->end;
        uint8_t *data = allocate(size, 1);
        CHECK(data && input_read(input, data, size) == 0);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
        input_close(input);
    }
    return 0;
}
