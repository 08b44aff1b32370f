#include "cmd/trun/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* *fd is -1 if the path cannot be opened. Only a lack of resources is an error. */
static int open_path(const char *path, int *fd)
{
    *fd = open(path, O_PATH | O_CLOEXEC);
    if (*fd >= 0 || (errno != EMFILE && errno != ENFILE && errno != ENOMEM))
        return 0;
    return fail_errno("cannot open");
}

static int list_names(const struct watched_path *folder, struct buffer *names)
{
    struct dirent **entries;
    int count = scandir(folder->path, &entries, folder->filter, alphasort);
    int status = 0;

    if (count < 0)
        return fail_errno("cannot list");
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = buffer_append(names, entries[i]->d_name, strlen(entries[i]->d_name) + 1);
        free(entries[i]);
    }
    free(entries);
    return status;
}

int watch_file(struct watch *watch, const char *path)
{
    size_t size = strlen(path) + 1;
    struct watched_path *watched = allocate(1, sizeof *watched + size);
    int fd;

    if (!watched)
        return -1;
    memcpy(watched->path, path, size);
    watched->next = watch->first;
    watch->first = watched;

    int status = open_path(path, &fd);
    watched->exists = fd >= 0;
    if (fd >= 0) {
        status = file_state_get(fd, &watched->state);
        close(fd);
    }
    return status < 0 ? fail_at("%s", path) : 0;
}

int watch_folder(struct watch *watch, const char *path, int (*filter)(const struct dirent *entry))
{
    if (watch_file(watch, path) < 0)
        return -1;
    watch->first->filter = filter;
    return list_names(watch->first, &watch->first->names) < 0 ? fail_at("%s", path) : 0;
}

static int check_names(const struct watched_path *folder)
{
    struct buffer names = {0};
    int status = list_names(folder, &names);

    if (status == 0 &&
        (names.size != folder->names.size ||
         (names.size > 0 && memcmp(names.data, folder->names.data, names.size) != 0)))
        status = fail("the folder changed during the run");
    buffer_free(&names);
    return status;
}

static int check_opened(const struct watched_path *watched, int fd)
{
    const struct stat *before = &watched->state.status;
    struct stat now;

    if (fstat(fd, &now) < 0)
        return fail_errno("cannot read");
    if (now.st_dev != before->st_dev || now.st_ino != before->st_ino)
        return fail("the file was replaced during the run");
    if (file_state_check(fd, &watched->state) == 0)
        return 0;
    return watched->filter ? check_names(watched) : fail("the file changed during the run");
}

/* The usual case takes one system call, because every write updates the ctime. */
static bool is_untouched(const struct watched_path *watched)
{
    const struct stat *before = &watched->state.status;
    struct stat now;

    if (stat(watched->path, &now) < 0)
        return !watched->exists;
    return watched->exists && now.st_dev == before->st_dev && now.st_ino == before->st_ino &&
           now.st_size == before->st_size &&
           memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) == 0;
}

static int check_path(const struct watched_path *watched)
{
    int fd;

    if (is_untouched(watched))
        return 0;
    if (open_path(watched->path, &fd) < 0)
        return -1;
    if (fd < 0)
        return watched->exists ? fail("the file was removed during the run") : 0;

    int status =
        watched->exists ? check_opened(watched, fd) : fail("the file appeared during the run");
    close(fd);
    return status;
}

int watch_check(const struct watch *watch)
{
    for (const struct watched_path *watched = watch->first; watched; watched = watched->next) {
        if (check_path(watched) < 0)
            return fail_at("%s", watched->path);
    }
    return 0;
}

void watch_free(struct watch *watch)
{
    while (watch->first) {
        struct watched_path *watched = watch->first;

        watch->first = watched->next;
        buffer_free(&watched->names);
        free(watched);
    }
}
