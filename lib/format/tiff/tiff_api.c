#include "format/tiff/tiff_api.h"

#include <pthread.h>

#include "base/library.h"
#include "base/size.h"

#define SYMBOL(function)                    \
    {                                       \
        "TIFF" #function, &libtiff.function \
    }

struct tiff_api libtiff;

static const struct {
    const char *name;
    void *pointer;
} symbols[] = {
    SYMBOL(OpenOptionsAlloc),
    SYMBOL(OpenOptionsFree),
    SYMBOL(OpenOptionsSetErrorHandlerExtR),
    SYMBOL(OpenOptionsSetWarningHandlerExtR),
    SYMBOL(ClientOpenExt),
    SYMBOL(Close),
    SYMBOL(LastDirectory),
    SYMBOL(ReadDirectory),
    SYMBOL(ReadEXIFDirectory),
    SYMBOL(GetField),
    SYMBOL(SetField),
    SYMBOL(IsTiled),
    SYMBOL(NumberOfStrips),
    SYMBOL(NumberOfTiles),
    SYMBOL(GetStrileOffset),
    SYMBOL(GetStrileByteCount),
    SYMBOL(ReadEncodedStrip),
    SYMBOL(ReadEncodedTile),
    SYMBOL(ReadRGBAImageOriented),
};

static int load(void)
{
    void *library = library_open(NULL, "libtiff.so.6");

    if (!library)
        return -1;
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (library_find(library, symbols[i].name, symbols[i].pointer) < 0)
            return -1;
    }
    return 0;
}

int tiff_load(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded;

    pthread_mutex_lock(&lock);
    loaded = loaded || load() == 0;
    bool has_library = loaded;
    pthread_mutex_unlock(&lock);

    if (has_library)
        return 0;
    /* No fault of the file, so --skip-bad must not pass over it. */
    error_last()->kind = ERROR_RESOURCE;
    return fail_within("TIFF needs libtiff: install the package libtiff6");
}
