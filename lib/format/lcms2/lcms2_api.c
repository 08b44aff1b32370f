#include "format/lcms2/lcms2_api.h"

struct lcms2_api lcms2;

#define SYMBOL(function) LIBRARY_SYMBOL(lcms2, function)

int lcms2_load(void)
{
    static const struct library_symbol symbols[] = {LCMS2_FUNCTIONS(SYMBOL){0}};
    static struct library library = {symbols};

    if (library_load(&library, "liblcms2.so.2") == 0)
        return 0;
    /* So that a PNG that only states a gamma is still read, as in a build without Little CMS. */
    error_last()->kind = ERROR_DATA;
    return fail_within("ICC profiles need Little CMS: install the package liblcms2-2");
}
