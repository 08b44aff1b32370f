#include "cmd/trun/side_inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void side_inputs_set_unknown(struct side_inputs *inputs, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!inputs->unknown.text[0])
        vsnprintf(inputs->unknown.text, sizeof inputs->unknown.text, format, arguments);
    va_end(arguments);
}

/* A file that cannot be opened here may still be readable on the hosts. */
static int hash_file(struct side_inputs *inputs, const char *path, uint64_t size)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0 && errno == EACCES) {
        side_inputs_set_unknown(inputs, "%s cannot be read", path);
        return 0;
    }
    digest_text(&inputs->content, path);

    int status = fd < 0 ? fail_errno("cannot open") : digest_file(&inputs->content, fd, 0, size);
    if (fd >= 0)
        close(fd);
    return status < 0 ? fail_at("%s", path) : 0;
}

static void hash_status(struct side_inputs *inputs, const char *path, const struct stat *status)
{
    const int64_t numbers[] = {
        (int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
        status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec,
    };

    digest_text(&inputs->content, path);
    digest_bytes(&inputs->content, numbers, sizeof numbers);
}

int side_inputs_add(struct side_inputs *inputs, const char *path, bool may_appear)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool is_new;

    if (exists ? !S_ISREG(status.st_mode) : !may_appear)
        return 0;
    if (set_add(&inputs->paths, path, &is_new) < 0)
        return -1;
    if (!is_new)
        return 0;

    /* Its state is recorded first, so that a change during hashing is detected too. */
    if (watch_file(&inputs->watch, path) < 0)
        return -1;

    const struct watched_path *file = inputs->watch.first;
    if (!inputs->hashes || !file->exists)
        return 0;
    if (inputs->hashes_status) {
        hash_status(inputs, path, &file->state.status);
        return 0;
    }
    return hash_file(inputs, path, (uint64_t)file->state.status.st_size);
}

void side_inputs_free(struct side_inputs *inputs)
{
    watch_free(&inputs->watch);
    set_free(&inputs->paths);
}
