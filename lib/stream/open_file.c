#include "stream/open_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/io.h"

static void close_either(int fd, struct virtual_file *contents)
{
    if (contents)
        contents->release(contents);
    else
        close(fd);
}

static struct open_file *new_file(int fd, struct virtual_file *contents, const char *name)
{
    size_t name_size = strlen(name) + 1;
    struct open_file *file = allocate(1, sizeof *file + name_size);

    if (!file) {
        close_either(fd, contents);
        return NULL;
    }
    file->fd = fd;
    file->contents = contents;
    atomic_init(&file->references, 1);
    memcpy(file->name, name, name_size);
    return file;
}

struct open_file *open_file_adopt(int fd, const char *name)
{
    return new_file(fd, NULL, name);
}

struct open_file *open_file_virtual(struct virtual_file *contents, const char *name)
{
    return new_file(-1, contents, name);
}

int open_file_read_at(const struct open_file *file, void *data, size_t size, uint64_t offset)
{
    if (file->contents)
        return size > 0 ? file->contents->read(file->contents, data, size, offset) : 0;
    return io_read_at(file->fd, data, size, offset) < 0 ? -1 : open_file_check(file);
}

struct open_file *open_file_share(struct open_file *file)
{
    atomic_fetch_add(&file->references, 1);
    return file;
}

void open_file_release(struct open_file *file)
{
    if (!file || atomic_fetch_sub(&file->references, 1) > 1)
        return;
    close_either(file->fd, file->contents);
    free(file);
}

int open_file_check(const struct open_file *file)
{
    if (file->must_not_change && file_state_check(file->fd, &file->state) < 0)
        return fail_at("%s", file->name);
    return 0;
}
