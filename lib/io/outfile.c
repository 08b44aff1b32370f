#include "io/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/size.h"
#include "base/text.h"
#include "io/permissions.h"

enum {
    MAX_LINKS = 40
};

struct outfile {
    struct output output;
    char *name;
    int fd;
    bool in_place;
    mode_t mode;                /* that it is created with */
    char target[PATH_MAX];      /* the path, with links followed */
    struct staged_file *staged; /* once it has a hidden name */
};

/* Makes the path of `name` in the folder that holds `path`. */
static int beside(char result[PATH_MAX], const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    int folder = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    char joined[PATH_MAX];

    if (snprintf(joined, sizeof joined, "%.*s%s", folder, path, name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(result, joined, strlen(joined) + 1);
    return 0;
}

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    uint64_t number;

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);

        if (strncmp(path, folders[i], length) == 0 && text_to_u64(path + length, &number))
            return number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

/* Unlike realpath, follows a link to a file that does not exist yet. */
static int follow_links(char path[PATH_MAX])
{
    char link[PATH_MAX];

    for (int depth = 0; depth < MAX_LINKS; depth++) {
        ssize_t length = named_descriptor(path) < 0 ? readlink(path, link, sizeof link - 1) : -1;

        if (length < 0)
            return 0;
        link[length] = '\0';
        if (beside(path, path, link) < 0)
            return -1;
    }
    errno = ELOOP;
    return -1;
}

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

int outfile_descriptor(const char *path)
{
    char target[PATH_MAX];

    if (is_standard_output(path))
        return STDOUT_FILENO;
    return beside(target, "", path) == 0 && follow_links(target) == 0 ? named_descriptor(target)
                                                                      : -1;
}

/* Gives the path with links followed, and the status of its folder. */
static bool locate(const char *path, char target[PATH_MAX], struct stat *folder)
{
    char parent[PATH_MAX];

    return beside(target, "", path) == 0 && follow_links(target) == 0 &&
           beside(parent, target, ".") == 0 && stat(parent, folder) == 0;
}

bool outfile_is_same(const char *path, const char *other)
{
    char targets[2][PATH_MAX];
    struct stat folders[2];

    if (outfile_descriptor(path) >= 0 || outfile_descriptor(other) >= 0)
        return outfile_descriptor(path) == outfile_descriptor(other);
    return locate(path, targets[0], &folders[0]) && locate(other, targets[1], &folders[1]) &&
           folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino &&
           strcmp(basename(targets[0]), basename(targets[1])) == 0;
}

static int create_named(const char *path, void *context)
{
    struct outfile *file = context;

    file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
    return file->fd < 0 ? -1 : 0;
}

static int link_unnamed(const char *path, void *context)
{
    const struct outfile *file = context;
    char unnamed[32];

    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Fails with errno set. */
static int stage(struct outfile *file, staged_file_creator *create)
{
    file->staged = staged_file_new(file->target, create, file);
    return file->staged ? 0 : -1;
}

/* It is opened for reading too, because MP4 is read back to move its index. */
static int open_replacement(struct outfile *file, const struct stat *old)
{
    char folder[PATH_MAX];

    if ((old && access(file->target, W_OK) < 0) || beside(folder, file->target, ".") < 0)
        return -1;
    /* Nobody else may open it before it has the old file's permissions. */
    file->mode = old ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    /* An unnamed file can be given its name only by way of /proc. */
    if (access("/proc/self/fd", X_OK) == 0)
        file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, file->mode);
    if (file->fd < 0 && stage(file, create_named) < 0)
        return -1;
    return old ? permissions_copy(file->fd, file->target, old) : 0;
}

/* Fails with errno set. */
static int open_path(struct outfile *file, const char *path)
{
    struct stat status;

    if (beside(file->target, "", path) < 0 || follow_links(file->target) < 0)
        return -1;

    int descriptor = named_descriptor(file->target);
    if (descriptor >= 0)
        file->fd = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    else if (stat(path, &status) < 0)
        return errno == ENOENT && *path ? open_replacement(file, NULL) : -1;
    else if (S_ISREG(status.st_mode))
        return open_replacement(file, &status);
    else
        file->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    file->in_place = true;
    return file->fd < 0 ? -1 : 0;
}

struct outfile *outfile_open(const char *path)
{
    bool standard = is_standard_output(path);
    struct outfile *file = allocate(1, sizeof *file);

    if (!file)
        return NULL;
    file->fd = -1;
    file->name = duplicate(standard ? "standard output" : path);
    if (!file->name)
        goto failed;
    if (open_path(file, standard ? "/dev/fd/1" : path) < 0) {
        error_set_errno("cannot write");
        error_locate("%s", file->name);
        goto failed;
    }
    output_init(&file->output, file->fd, file->name);
    file->output.hidden = !file->in_place;
    return file;

failed:
    outfile_free(file);
    return NULL;
}

struct output *outfile_output(struct outfile *file)
{
    return &file->output;
}

/* Fails with errno set. NFS reports a full disk only on closing, so that comes before any rename.
 */
static int close_file(struct outfile *file, bool replaces)
{
    /* Without the sync, a crash could leave the new name with neither the old data nor the new.
     * EINVAL is from a file system that has nothing to sync. */
    if (replaces && fsync(file->fd) < 0 && errno != EINVAL)
        return -1;
    if (!file->in_place && !file->staged && stage(file, link_unnamed) < 0)
        return -1;

    int status = close(file->fd);
    file->fd = -1;
    return status;
}

int outfile_commit_or_stage(struct outfile *file, struct staged_files *replacements)
{
    bool replaces = !file->in_place && access(file->target, F_OK) == 0;

    if (output_flush(&file->output) < 0)
        return -1;
    if (close_file(file, replaces) < 0) {
        error_set_errno("cannot write");
        return fail_at("%s", file->name);
    }

    struct staged_file *staged = file->staged;
    file->staged = NULL;
    if (!staged)
        return 0;
    return replaces && replacements ? staged_files_add(replacements, staged)
                                    : staged_file_rename(staged);
}

int outfile_commit(struct outfile *file)
{
    return outfile_commit_or_stage(file, NULL);
}

void outfile_free(struct outfile *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    staged_file_free(file->staged);
    output_free(&file->output);
    free(file->name);
    free(file);
}
