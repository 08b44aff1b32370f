#include "remote/sent_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "remote/cksum.h"

static const char *without_dot(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    return path;
}

int sent_files_add(struct sent_files *sent_files, const char *path)
{
    struct sent_file file = {.path = path, .fd = -1};

    for (size_t i = 0; i < sent_files_count(sent_files); i++) {
        if (strcmp(without_dot(sent_files_at(sent_files, i)->path), without_dot(path)) == 0)
            return 0;
    }
    return buffer_append(&sent_files->files, &file, sizeof file);
}

static int choose_names(const struct sent_files *sent_files, struct sent_file *file)
{
    const char *path = without_dot(file->path);
    const char *name = basename(path);
    const char *same_name = NULL;

    for (size_t i = 0; i < sent_files_count(sent_files); i++) {
        const struct sent_file *other = sent_files_at(sent_files, i);

        if (other != file && strcmp(basename(other->path), name) == 0)
            same_name = other->path;
    }
    if (!same_name || name == path)
        file->names[0] = name;
    if (name != path && *path != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../"))
        file->names[1] = path;
    if (!file->names[0] && !file->names[1])
        return fail_usage("would be sent under the same name as %s", same_name);
    return 0;
}

int sent_file_hash(struct sent_file *file)
{
    uint64_t size = (uint64_t)file->state.status.st_size;
    struct cksum cksum = CKSUM_START;
    unsigned char bytes[64 * KIB];

    for (uint64_t at = 0, step; at < size; at += step) {
        step = size_min(size - at, sizeof bytes);
        if (io_read_at(file->fd, bytes, step, at) < 0)
            return -1;
        digest_bytes(&file->content, bytes, step);
        cksum_add(&cksum, bytes, step);
    }
    file->checksum = cksum_finish(cksum);
    return 0;
}

static int load_file(struct sent_file *file, bool hashed)
{
    const struct stat *status = &file->state.status;

    file->fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0 || file_state_get(file->fd, &file->state) < 0)
        return fail_errno("cannot open");
    if (!S_ISREG(status->st_mode))
        return fail("found a %s, expected a regular file to send",
                    S_ISDIR(status->st_mode) ? "folder" : "pipe or device");
    file->is_executable = status->st_mode & S_IXUSR;
    file->real_path = realpath(file->path, NULL);
    if (!file->real_path)
        return fail_errno("cannot open");
    return hashed ? sent_file_hash(file) : 0;
}

int sent_files_load(struct sent_files *sent_files, bool hashed)
{
    for (size_t i = 0; i < sent_files_count(sent_files); i++) {
        struct sent_file *file = sent_files_at(sent_files, i);

        if (load_file(file, hashed) < 0 || choose_names(sent_files, file) < 0)
            return fail_at("%s", file->path);
    }
    return 0;
}

bool sent_files_are_in_place(const struct sent_files *sent_files)
{
    for (size_t i = 0; i < sent_files_count(sent_files); i++) {
        if (strchr(without_dot(sent_files_at(sent_files, i)->path), '/'))
            return false;
    }
    return true;
}

int sent_file_check_unchanged(const struct sent_file *file)
{
    if (file_state_check(file->fd, &file->state) == 0)
        return 0;
    error_set(ERROR_DATA, "the file changed during the run");
    return fail_at("%s", file->path);
}

void sent_files_free(struct sent_files *sent_files)
{
    for (size_t i = 0; i < sent_files_count(sent_files); i++) {
        struct sent_file *file = sent_files_at(sent_files, i);

        if (file->fd >= 0)
            close(file->fd);
        free(file->real_path);
    }
    buffer_free(&sent_files->files);
}
