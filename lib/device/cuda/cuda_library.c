#include "device/cuda/cuda_library.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"

/* The loader searches the first two by itself. Containers and toolkits often leave the others
 * unregistered. */
#define USUAL_FOLDERS "/usr/lib64:/usr/lib:/usr/local/nvidia/lib64:/usr/local/cuda/lib64"

static bool find_in(const char *folders, const char *name, char path[PATH_MAX])
{
    while (folders && *folders) {
        size_t length = strcspn(folders, ":");

        if (length > 0 &&
            snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folders, name) < PATH_MAX &&
            access(path, R_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

/* In every format of the loader's cache, each library's path is a string. */
static bool is_registered(const char *name)
{
    FILE *cache = fopen("/etc/ld.so.cache", "re");
    char *text = NULL;
    size_t capacity = 0;
    bool found = false;

    if (!cache)
        return false;
    while (!found && getdelim(&text, &capacity, '\0', cache) > 0) {
        const char *slash = strrchr(text, '/');

        found = slash && strcmp(slash + 1, name) == 0;
    }
    free(text);
    fclose(cache);
    return found;
}

/* Returns what dlopen must be given to find this file, which may be `path`; or NULL. */
static const char *locate_file(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return access(name, R_OK) == 0 ? name : NULL;
    if (find_in(getenv("LD_LIBRARY_PATH"), name, path) || is_registered(name))
        return name;
    return find_in(USUAL_FOLDERS, name, path) ? path : NULL;
}

static const char *locate(const struct cuda_library *library, char path[PATH_MAX])
{
    const char *chosen = library_override(library->variable);
    const char *found = NULL;

    if (chosen)
        return locate_file(chosen, path);
    for (const char *const *file = library->files; *file && !found; file++)
        found = locate_file(*file, path);
    return found;
}

bool cuda_library_installed(const struct cuda_library *library)
{
    char path[PATH_MAX];

    return locate(library, path) != NULL;
}

/* The loader may know of places that we do not, and if not it words the failure. */
static int load(const struct cuda_library *library)
{
    char path[PATH_MAX];
    const char *found = locate(library, path);
    void *handle = library_open(library->variable, found ? found : library->files[0]);

    int status = handle ? 0 : -1;
    for (size_t i = 0; i < library->count && status == 0; i++)
        status = library_find(handle, library->symbols[i].name, library->symbols[i].pointer);
    if (status == 0)
        return 0;
    error_last()->kind = ERROR_DEVICE;
    return fail_within("%s is missing or too old", library->title);
}

int cuda_library_load(struct cuda_library *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    library->loaded = library->loaded || load(library) == 0;
    int status = library->loaded ? 0 : -1;
    pthread_mutex_unlock(&lock);
    return status;
}
