/* The log of ffmpeg, into which a file's own texts find their way. */
#include <stdlib.h>
#include <string.h>

#include "format/video/showinfo.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct showinfo info = {.name = "showinfo@1"};
    struct record record = {0};
    char *text = strndup((const char *)data, size);
    char *rest = text;

    for (const char *line; (line = strsep(&rest, "\n")) && showinfo_take(&info, line) == 0;) {
        if (info.frames > 0 && clip_to_record(&info.clip, 0, info.ticks, info.tick, &record) == 0)
            CHECK(record_size(&record) == image_size(&info.clip.image));
    }
    record_free(&record);
    free(text);
    return 0;
}
