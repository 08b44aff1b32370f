/* What is parsed of HEIF, JPEG XL and GIF before libvips is given the file. */
#include "format/vips/gif_header.h"
#include "format/vips/heif_header.h"
#include "format/vips/jxl_header.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input *input = fuzz_input(data, size);
    struct box_data boxes;
    struct gif_extent gif;

    heif_header_parse((struct box_data){data, size});
    jxl_header_parse(data, size);
    CHECK(boxes_peek_file(input, &boxes) < 0 || boxes.size <= size);
    CHECK(gif_measure_still(input, &gif) < 0 || gif.size <= size);
    input_close(input);
    return 0;
}
