#include <string.h>

#include "camera/document.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct document document = {0};
    char *text = allocate(size + 1, 1);

    CHECK(text);
    memcpy(text, data, size);
    if (document_parse_toml(&document, text, size) == 0)
        CHECK(json_is_object(document.root));
    else
        CHECK(strncmp(error_last()->text, "line ", strlen("line ")) == 0);
    document_free(&document);
    free(text);
    return 0;
}
