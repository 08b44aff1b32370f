#include "io/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/format.h"
#include "format/image/still.h"

/* Images that are left out with a warning. */
static const char *const other_image_extensions[] = {"avif", "bmp", "gif",  "heic", "heif",
                                                     "jxl",  "tif", "tiff", "webp", NULL};

int path_is_still(const char *path)
{
    const struct format *format;
    struct stat status;

    if (path_suggests_still(path))
        return 1;
    if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size == 0 || access(path, R_OK) < 0)
        return 0;

    struct input *input = input_open(path);
    int detected = input ? format_detect(input, &format) : -1;
    input_close(input);
    if (detected < 0)
        return fail_at("%s", path);
    return format->reader == still_reader;
}

static int by_name(const void *left, const void *right)
{
    return text_compare_natural(*(char *const *)left, *(char *const *)right);
}

/* A name with an extension is judged by that alone: a damaged x.png or a dangling link must be
 * reported, and x.png.bak must not be read. Returns 1, 0 or -1. */
static int is_image(DIR *directory, const char *path, const struct dirent *entry)
{
    char whole[PATH_MAX + sizeof entry->d_name];
    struct stat status;

    if (path_suggests_still(entry->d_name))
        return entry->d_type == DT_REG ||
               fstatat(dirfd(directory), entry->d_name, &status, 0) < 0 || S_ISREG(status.st_mode);
    if (*path_extension(entry->d_name))
        return 0;
    snprintf(whole, sizeof whole, "%s/%s", path, entry->d_name);
    return path_is_still(whole);
}

static int gather_names(struct folder *folder, DIR *directory, const char *path)
{
    struct phrase example;
    size_t others = 0;
    const struct dirent *entry;

    while (errno = 0, (entry = readdir(directory))) {
        const char *name = entry->d_name;

        if (name[0] == '.')
            continue;
        if (path_has_extension(name, other_image_extensions) && others++ == 0)
            snprintf(example.text, sizeof example.text, "%s", name);

        int wanted = is_image(directory, path, entry);
        if (wanted < 0 || (wanted && buffer_append(&folder->text, name, strlen(name) + 1) < 0))
            return -1;
        folder->count += (size_t)wanted;
    }
    if (errno != 0)
        return fail_errno("cannot read");
    if (folder->count == 0)
        return fail("found a folder with no PNG, JPEG or PNM image; other files must be named");
    if (others > 0)
        warning("%s: left out %s%s, which is not PNG, JPEG or PNM", path, example.text,
                others > 1 ? " and others" : "");
    return 0;
}

int folder_list(struct folder *folder, const char *path)
{
    DIR *directory = opendir(path);

    if (!directory)
        return fail_errno("cannot open");

    int status = gather_names(folder, directory, path);
    closedir(directory);
    folder->names = status == 0 ? allocate(folder->count, sizeof *folder->names) : NULL;
    if (!folder->names)
        return -1;

    char *name = (char *)folder->text.data;
    for (size_t i = 0; i < folder->count; i++, name += strlen(name) + 1)
        folder->names[i] = name;
    qsort(folder->names, folder->count, sizeof *folder->names, by_name);
    return 0;
}

void folder_free(struct folder *folder)
{
    free(folder->names);
    buffer_free(&folder->text);
}

const char *folder_next_image(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_name[0] != '.' && path_suggests_still(entry->d_name))
            return entry->d_name;
    }
    return NULL;
}

uint64_t folder_size(const char *path)
{
    DIR *directory = opendir(path);
    uint64_t size = 0;
    struct stat status;

    if (!directory)
        return 0;
    for (const char *name; (name = folder_next_image(directory));) {
        if (fstatat(dirfd(directory), name, &status, 0) == 0)
            size += (uint64_t)status.st_size;
    }
    closedir(directory);
    return size;
}

static struct phrase last_part(const char *path)
{
    size_t end = strlen(path);
    struct phrase part;

    while (end > 0 && path[end - 1] == '/')
        end--;

    const char *slash = memrchr(path, '/', end);
    const char *start = slash ? slash + 1 : path;
    snprintf(part.text, sizeof part.text, "%.*s", (int)(path + end - start), start);
    return part;
}

struct phrase folder_name(const char *path)
{
    struct phrase name = last_part(path);
    char real[PATH_MAX];

    if ((strcmp(name.text, ".") == 0 || strcmp(name.text, "..") == 0) && realpath(path, real))
        return last_part(real);
    return name;
}
