#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char *library_override(const char *variable)
{
    const char *file = variable ? getenv(variable) : NULL;

    return file && *file ? file : NULL;
}

static int load(const struct library *library, const char *file)
{
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

    if (!handle)
        return fail("%s", dlerror());
    for (const struct library_symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);

        if (!address)
            return fail("the library has no %s", symbol->name);
        /* ISO C has no conversion from an object pointer to a function pointer. */
        memcpy(symbol->pointer, &address, sizeof address);
    }
    return library->start ? library->start() : 0;
}

int library_load(struct library *library, const char *file)
{
    /* One for all libraries, as the dynamic linker loads only one at a time. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (library->loaded)
        return 0;

    const char *override = library_override(library->variable);
    pthread_mutex_lock(&lock);
    bool loaded = library->loaded || load(library, override ? override : file) == 0;
    library->loaded = loaded;
    pthread_mutex_unlock(&lock);

    if (loaded)
        return 0;
    error_last()->kind = ERROR_RESOURCE;
    return -1;
}
