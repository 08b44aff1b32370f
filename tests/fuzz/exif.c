#include "format/image/exif.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exif_number(data, size, EXIF_ORIENTATION);
    exif_image_size(data, size, 1);
    return 0;
}
