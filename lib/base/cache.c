#include "base/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

int cache_path(const char *name, struct buffer *path)
{
    const char *folder = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");

    path->size = 0;
    /* The XDG specification says to ignore a relative path. */
    if (folder && *folder == '/')
        return buffer_print(path, "%s/tensorutils/%s", folder, name);
    if (home && *home)
        return buffer_print(path, "%s/.cache/tensorutils/%s", home, name);
    return fail("found no cache folder, expected XDG_CACHE_HOME or HOME to be set");
}

static bool read_whole(int fd, size_t limit, struct buffer *contents)
{
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > limit ||
        buffer_prepare(contents, (size_t)status.st_size + 1, 1) < 0)
        return false;
    contents->data[--contents->size] = '\0';
    return io_read_at(fd, contents->data, contents->size, 0) == 0;
}

bool cache_read(const char *name, size_t limit, struct buffer *contents)
{
    /* Without O_NONBLOCK, a FIFO in its place would hang the tool. */
    int fd = cache_path(name, contents) < 0
                 ? -1
                 : open((const char *)contents->data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool found = fd >= 0 && read_whole(fd, limit, contents);

    if (fd >= 0)
        close(fd);
    return found;
}

static int replace(const char *path, char *temporary, const void *data, size_t size)
{
    int fd = mkostemp(temporary, O_CLOEXEC);

    if (fd < 0)
        return fail_errno("cannot create");

    int status = io_write(fd, data, size);
    if (close(fd) < 0 && status == 0)
        status = fail_errno("cannot write");
    if (status == 0 && rename(temporary, path) < 0)
        status = fail_errno("cannot replace");
    if (status < 0)
        unlink(temporary);
    return status;
}

int cache_write(const char *name, const void *data, size_t size)
{
    struct buffer path = {0};
    struct buffer temporary = {0};
    int status = -1;

    if (cache_path(name, &path) == 0 && io_make_folders((const char *)path.data) == 0 &&
        buffer_print(&temporary, "%s.XXXXXX", (const char *)path.data) == 0) {
        status = replace((const char *)path.data, (char *)temporary.data, data, size);
        if (status < 0)
            error_locate("%s", (const char *)path.data);
    }
    buffer_free(&temporary);
    buffer_free(&path);
    return status;
}
