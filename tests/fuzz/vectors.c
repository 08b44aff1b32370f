/* The formats without a signature: the same bytes as each, with their tokens. */
#include "format/array/by_name.h"
#include "stream/row_labels.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const extensions[] = {"fvecs", "bvecs", "ibin", "u8bin", "vec"};
    struct read_options options = {.threads = 1, .labels = row_labels_new()};

    CHECK(options.labels);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        struct input *input = fuzz_input(data, size);
        const struct format *format = NULL;

        options.from = extensions[i];
        if (by_name_detect(input, &options, &format) == 0 &&
            (format == &format_vecs || format == &format_fbin || format == &format_word_vectors))
            fuzz_drain(format->reader(input, &options));
        else
            input_close(input);
    }
    row_labels_free(options.labels);
    return 0;
}
