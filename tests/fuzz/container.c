/* All that is read of a video before FFmpeg is given it. */
#include <string.h>

#include "format/video/container.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *demuxer;
    bool streams;

    if (size == 0 || container_sniff(data, size) != SNIFF_YES)
        return 0;

    struct input *input = fuzz_input(data, size);
    if (container_identify(input, &demuxer) == 0) {
        CHECK(container_can_stream(input, demuxer, &streams) == 0 && input->position == 0);
        if (container_check_length(input, demuxer) < 0)
            CHECK(strstr(error_last()->text, "cut off"));
    }
    input_close(input);
    return 0;
}
