/* Only the list is read, and none of the files that it names. */
#include "io/image_list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const folders[] = {"images", NULL};

    if (size == 0 || format_metadata.sniff(data, size) != SNIFF_YES)
        return 0;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct input *input = fuzz_input(data, size);
        struct image_list list = {0};

        CHECK(image_list_read(&list, input, folders[i]) < 0 || list.count > 0);
        image_list_free(&list);
        input_close(input);
    }
    return 0;
}
