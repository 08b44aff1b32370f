#include "stream/open_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

struct open_file *open_file_adopt(int fd, const char *name)
{
    size_t name_size = strlen(name) + 1;
    struct open_file *file = allocate(1, sizeof *file + name_size);

    if (!file) {
        close(fd);
        return NULL;
    }
    file->fd = fd;
    atomic_init(&file->references, 1);
    memcpy(file->name, name, name_size);
    return file;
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
    close(file->fd);
    free(file);
}

int open_file_check(const struct open_file *file)
{
    if (file->must_not_change && file_state_check(file->fd, &file->state) < 0)
        return fail_at("%s", file->name);
    return 0;
}
