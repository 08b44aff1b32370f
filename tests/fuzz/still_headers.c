/* What is parsed of HEIF, JPEG XL and GIF before libvips is given the file, and of JPEG and PNG
 * before tshard passes them on. */
#include "format/deferral.h"
#include "format/image/still_file.h"
#include "format/vips/gif_header.h"
#include "format/vips/heif_header.h"
#include "format/vips/jxl_header.h"
#include "tests/fuzz/fuzz.h"

static void defer(const uint8_t *data, size_t size)
{
    struct deferral deferral = {.defers_images = true};
    const struct read_options options = {.threads = 1, .deferral = &deferral};
    struct input *input = fuzz_input(data, size);
    struct bitmap bitmap = {0};
    struct buffer bytes = {0};
    struct record record = {0};

    CHECK(still_file_defer(input, &options, &bitmap, &bytes, &record) <= 0 ||
          record_size(&record) == size);
    record_free(&record);
    buffer_free(&bytes);
    bitmap_free(&bitmap);
    input_close(input);
}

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
    if (size > 0 &&
        (format_jpeg.sniff(data, size) == SNIFF_YES || format_png.sniff(data, size) == SNIFF_YES))
        defer(data, size);
    return 0;
}
