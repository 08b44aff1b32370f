#include "remote/sent_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *without_dot(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    return path;
}

int cargo_add(struct cargo *cargo, const char *path)
{
    struct cargo_file file = {.path = path, .fd = -1};

    for (size_t i = 0; i < cargo_count(cargo); i++) {
        if (strcmp(without_dot(cargo_at(cargo, i)->path), without_dot(path)) == 0)
            return 0;
    }
    return buffer_append(&cargo->files, &file, sizeof file);
}

static int choose_names(const struct cargo *cargo, struct cargo_file *file)
{
    const char *path = without_dot(file->path);
    const char *name = basename(path);
    const char *rival = NULL;

    for (size_t i = 0; i < cargo_count(cargo); i++) {
        const struct cargo_file *other = cargo_at(cargo, i);

        if (other != file && strcmp(basename(other->path), name) == 0)
            rival = other->path;
    }
    if (!rival || name == path)
        file->names[0] = name;
    if (name != path && *path != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../"))
        file->names[1] = path;
    if (!file->names[0] && !file->names[1])
        return fail_usage("would be sent under the same name as %s", rival);
    return 0;
}

static int load_file(struct cargo_file *file, bool hashed)
{
    const struct stat *status = &file->state.status;

    file->fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0 || file_state_get(file->fd, &file->state) < 0)
        return fail_errno("cannot open");
    if (!S_ISREG(status->st_mode))
        return fail("found a %s, expected a regular file to send",
                    S_ISDIR(status->st_mode) ? "folder" : "pipe or device");
    file->real_path = realpath(file->path, NULL);
    if (!file->real_path)
        return fail_errno("cannot open");
    return hashed ? digest_file(&file->content, file->fd, 0, (uint64_t)status->st_size) : 0;
}

int cargo_load(struct cargo *cargo, bool hashed)
{
    for (size_t i = 0; i < cargo_count(cargo); i++) {
        struct cargo_file *file = cargo_at(cargo, i);

        if (load_file(file, hashed) < 0 || choose_names(cargo, file) < 0)
            return fail_at("%s", file->path);
    }
    return 0;
}

bool cargo_is_here(const struct cargo *cargo)
{
    for (size_t i = 0; i < cargo_count(cargo); i++) {
        if (strchr(without_dot(cargo_at(cargo, i)->path), '/'))
            return false;
    }
    return true;
}

int cargo_check_unchanged(const struct cargo_file *file)
{
    if (file_state_check(file->fd, &file->state) == 0)
        return 0;
    error_set(ERROR_DATA, "the file changed during the run");
    return fail_at("%s", file->path);
}

void cargo_free(struct cargo *cargo)
{
    for (size_t i = 0; i < cargo_count(cargo); i++) {
        struct cargo_file *file = cargo_at(cargo, i);

        if (file->fd >= 0)
            close(file->fd);
        free(file->real_path);
    }
    buffer_free(&cargo->files);
}
