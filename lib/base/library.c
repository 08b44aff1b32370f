#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const char *library_override(const char *variable)
{
    const char *file = variable ? getenv(variable) : NULL;

    return file && *file ? file : NULL;
}

void *library_open(const char *variable, const char *usual)
{
    const char *file = library_override(variable);
    void *library = dlopen(file ? file : usual, RTLD_LAZY | RTLD_LOCAL);

    if (!library)
        error_set(ERROR_DATA, "%s", dlerror());
    return library;
}

int library_find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);

    /* ISO C has no conversion from an object pointer to a function pointer. */
    memcpy(function, &address, sizeof address);
    return address ? 0 : fail("the library has no %s", name);
}
