#include "device/cuda/cuda_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/size.h"

/* Has the dynamic linker search for a file without loading it, as cuBLAS is slow to load. A file
 * that is damaged counts as found, so that loading it reports the damage. */
static bool exists(const char *file)
{
    void *handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    const char *error = handle ? NULL : dlerror();

    if (handle)
        dlclose(handle);
    return !error || !strstr(error, strerror(ENOENT));
}

static bool fits(const struct cuda_library *library, const char *file)
{
    const char *version = strstr(basename(file), ".so.");

    return !version || library->newest == 0 ||
           strtoul(version + strlen(".so."), NULL, 10) <= library->newest;
}

/* Leaves in `path` the argument for dlopen. */
static bool find(const struct cuda_library *library, char path[PATH_MAX])
{
    /* Containers, toolkits and conda leave all but the first out of the linker's search path. */
    const struct {
        const char *root;
        const char *folder;
    } places[] = {
        {"", ""},
        {library_override("CUDA_HOME"), "/lib64/"},
        {library_override("CONDA_PREFIX"), "/lib/"},
        {"/usr/local/nvidia", "/lib64/"},
        {"/usr/local/cuda", "/lib64/"},
    };

    for (const char *const *file = library->files; *file; file++) {
        for (size_t i = 0; fits(library, *file) && i < COUNT_OF(places); i++) {
            if (!places[i].root)
                continue;
            snprintf(path, PATH_MAX, "%s%s%s", places[i].root, places[i].folder, *file);
            if (exists(path))
                return true;
        }
    }
    return false;
}

bool cuda_library_installed(const struct cuda_library *library)
{
    const char *override = library_override(library->library.variable);
    char path[PATH_MAX];

    return override ? fits(library, override) && exists(override) : find(library, path);
}

/* If no file is found, the error is the dynamic linker's for the first name. */
int cuda_library_load(struct cuda_library *library)
{
    char path[PATH_MAX];

    if (library->library.loaded)
        return 0;

    bool found = !library_override(library->library.variable) && find(library, path);
    if (library_load(&library->library, found ? path : library->files[0]) == 0)
        return 0;
    error_last()->kind = ERROR_DEVICE;
    return fail_within("%s is missing or too old", library->title);
}
