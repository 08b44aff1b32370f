/* zlib must get back whatever the fast PNG coder packs. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "kernels/picture/squeeze.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned char *packed = malloc(squeeze_bound(size));
    unsigned char *back = malloc(size + 1);
    z_stream stream = {.next_in = packed, .next_out = back, .avail_out = (uInt)size + 1};

    CHECK(packed && back && inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    stream.avail_in = (uInt)squeeze_deflate(packed, data, size, true);
    CHECK(inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0);
    CHECK(stream.total_out == size && memcmp(back, data, size) == 0);
    inflateEnd(&stream);
    free(packed);
    free(back);
    return 0;
}
