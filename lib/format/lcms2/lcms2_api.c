#include "format/lcms2/lcms2_api.h"

#include <pthread.h>

#include "base/library.h"
#include "base/size.h"

#define LIBRARY_FILE "liblcms2.so.2"

struct lcms2_api lcms2;

#define SYMBOL(function) {#function, &lcms2.function},

static int load_library(void)
{
    static const struct {
        const char *name;
        void *pointer;
    } symbols[] = {LCMS2_FUNCTIONS(SYMBOL)};
    void *library = library_open(NULL, LIBRARY_FILE);

    if (!library)
        return fail_within("ICC profiles need Little CMS: install the package liblcms2-2");
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (library_find(library, symbols[i].name, symbols[i].pointer) < 0)
            return fail_within(LIBRARY_FILE);
    }
    return 0;
}

int lcms2_load(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded;

    pthread_mutex_lock(&lock);
    loaded = loaded || load_library() == 0;
    int status = loaded ? 0 : -1;
    pthread_mutex_unlock(&lock);
    return status;
}
