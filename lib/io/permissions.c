#include "io/permissions.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define POSIX_ACL "system.posix_acl_access"

/* Returns whether the file now has the old group. Only root may give it to another owner. */
static bool copy_owner(int fd, const struct stat *old)
{
    struct stat status;

    return fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0 ||
           (fstat(fd, &status) == 0 && status.st_gid == old->st_gid);
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The ACLs are named system.*, and must be copied. The others that are tried are the user's own and
 * SELinux's label. Capabilities and signatures belong to the old contents. */
static int copy_attribute(int fd, const char *path, const char *name, char *value)
{
    bool is_acl = has_prefix(name, "system.");

    if (!is_acl && !has_prefix(name, "user.") && strcmp(name, "security.selinux") != 0)
        return 0;

    ssize_t size = getxattr(path, name, value, XATTR_SIZE_MAX);
    if (size >= 0 && fsetxattr(fd, name, value, (size_t)size, 0) == 0)
        return 0;
    return is_acl && errno != ENOTSUP && errno != ENODATA ? -1 : 0;
}

static int copy_attributes(int fd, const char *path)
{
    /* The folder's default ACL has been applied to the new file, whatever the old one had. */
    if (fgetxattr(fd, POSIX_ACL, NULL, 0) > 0 && fremovexattr(fd, POSIX_ACL) < 0)
        return -1;
    if (listxattr(path, NULL, 0) <= 0)
        return 0;

    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    ssize_t size = names ? listxattr(path, names, XATTR_LIST_MAX) : -1;
    int status = size < 0 ? -1 : 0;
    for (size_t at = 0; status == 0 && at < (size_t)size; at += strlen(names + at) + 1)
        status = copy_attribute(fd, path, names + at, names + XATTR_LIST_MAX);
    free(names);
    return status;
}

/* When the group changes, users move between "group" and "other", so both keep only the rights that
 * both had. With an ACL the group bits are its mask, not the group's rights, so none are kept. */
static mode_t mode_for_another_group(int fd, mode_t mode)
{
    mode_t shared = fgetxattr(fd, POSIX_ACL, NULL, 0) > 0 ? 0 : (mode >> 3) & mode & S_IRWXO;

    return (mode & S_IRWXU) | shared << 3 | shared;
}

int permissions_copy(int fd, const char *path, const struct stat *old)
{
    mode_t mode = old->st_mode & ACCESSPERMS;
    bool has_group = copy_owner(fd, old);

    if (copy_attributes(fd, path) < 0)
        return -1;

    mode_t allowed = has_group ? mode : mode_for_another_group(fd, mode);
    if (allowed != mode)
        warning("%s: you are not in its group %u, so the new file has your group and mode %03o",
                path, (unsigned)old->st_gid, (unsigned)allowed);
    /* Not every file system has modes. */
    fchmod(fd, allowed);
    return 0;
}
