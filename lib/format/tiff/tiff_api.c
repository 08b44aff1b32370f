#include "format/tiff/tiff_api.h"

#include "base/library.h"

#define SYMBOL(function)                    \
    {                                       \
        "TIFF" #function, &libtiff.function \
    }

struct tiff_api libtiff;

static const struct library_symbol symbols[] = {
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
    {0},
};

int tiff_load(void)
{
    static struct library library = {symbols};

    if (library_load(&library, "libtiff.so.6") < 0)
        return fail_within("TIFF needs libtiff: install the package libtiff6");
    return 0;
}
