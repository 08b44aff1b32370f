#include "base/file_state.h"

#include <limits.h>
#include <stdbool.h>

#include "base/hash.h"
#include "base/io.h"

static uint64_t hash_path(int fd)
{
    char path[PATH_MAX];

    return io_descriptor_path(fd, path) ? hash_text(0, path) : 0;
}

int file_state_get(int fd, struct file_state *state)
{
    if (fstat(fd, &state->status) < 0)
        return fail_errno("cannot read");
    state->path_hash = S_ISREG(state->status.st_mode) ? hash_path(fd) : 0;
    return 0;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A writer can set the modification time back, but not the change time. The change time also moves
 * on a rename, link, chmod or chown, so it counts only if none of those happened. */
static bool has_unexplained_change(int fd, const struct file_state *before, const struct stat *now)
{
    const struct stat *then = &before->status;

    return !same_time(now->st_ctim, then->st_ctim) && now->st_nlink == then->st_nlink &&
           now->st_mode == then->st_mode && now->st_uid == then->st_uid &&
           now->st_gid == then->st_gid && hash_path(fd) == before->path_hash;
}

int file_state_check(int fd, const struct file_state *before)
{
    struct stat now;

    if (fstat(fd, &now) < 0)
        return fail_errno("cannot read");
    if (now.st_size < before->status.st_size)
        return fail("the file shrank while it was being read");
    if (now.st_size > before->status.st_size || !same_time(now.st_mtim, before->status.st_mtim) ||
        has_unexplained_change(fd, before, &now))
        return fail("the file changed while it was being read");
    return 0;
}

bool file_is_newer(const char *path, const char *other)
{
    struct stat a;
    struct stat b;

    if (stat(path, &a) < 0 || stat(other, &b) < 0 || !S_ISREG(a.st_mode) || !S_ISREG(b.st_mode))
        return false;
    return a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec > b.st_mtim.tv_sec
                                                : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec;
}
